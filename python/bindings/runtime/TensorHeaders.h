#pragma once

#include <nanobind/nanobind.h>

namespace faltung::python {

/// Adds `TensorHeaders`, which _runtime.pyi documents.
void defineTensorHeaders(nanobind::module_ &module);

} // namespace faltung::python
