#pragma once

#include <nanobind/nanobind.h>

namespace faltung::python {

/// Adds `list_contents` and `has_contents`, which _runtime.pyi documents.
void defineContents(nanobind::module_ &module);

} // namespace faltung::python
