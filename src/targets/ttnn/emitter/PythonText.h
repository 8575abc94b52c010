#pragma once

#include "targets/PythonText.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <string>

namespace faltung::ttnn {

/// A float or an int, whichever suits tensors of `element`.
std::string pythonNumber(double value, mlir::Type element);

/// The same for `ttnn.full`, which takes a ui32 by the bits of a signed number.
std::string pythonFill(double value, mlir::Type element);

std::string ttnnType(mlir::Type element);

} // namespace faltung::ttnn
