// The streams of faltung._runtime, which _runtime.pyi documents.
#pragma once

#include "runtime/Program.h"

#include <nanobind/nanobind.h>

namespace faltung::python {

/// What `Model.stream_layout` gives.
nanobind::object describeStream(const runtime::Signature &signature);

/// Adds the class `Stream`.
void defineStream(nanobind::module_ &module);

} // namespace faltung::python
