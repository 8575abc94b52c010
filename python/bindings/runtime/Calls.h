// How Python stays in touch with a call that runs without the GIL.
#pragma once

#include "runtime/Call.h"

#include <nanobind/nanobind.h>

namespace faltung::python {

/// Runs `work` without the GIL. Python's handler of Ctrl-C, and `onProgress` unless it is None, are
/// called in the middle of it. An exception in either cancels the work, and is thrown.
void runAttended(const std::function<void(const runtime::CallOptions &)> &work,
                 nanobind::handle onProgress = nanobind::none());

/// The callback that `faltung.progress` has set for this context, or None.
nanobind::object currentProgressCallback();

/// Adds the context variable that holds it.
void defineProgress(nanobind::module_ &module);

} // namespace faltung::python
