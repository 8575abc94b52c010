#pragma once

#include <nanobind/nanobind.h>

namespace faltung::python {

/// Adds `Bundle`, which _runtime.pyi documents.
void defineBundle(nanobind::module_ &module);

} // namespace faltung::python
