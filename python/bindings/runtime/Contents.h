#pragma once

#include <nanobind/nanobind.h>

namespace faltung::python {

/// Adds `list_contents`, `has_contents` and `ChangeGate`, which _runtime.pyi documents.
void defineContents(nanobind::module_ &module);

} // namespace faltung::python
