#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::graph {

/// What `result` is, given that it has elements and an operand of its op has none. Null if that is
/// not known.
mlir::Value foldEmptyOperand(stablehlo::TensorBuilder &b, mlir::OpResult result);

} // namespace faltung::graph
