#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Moves the addition of a bias into the product or the convolution before it, and a division by a
/// whole number into the sum pooling before it. Runs before tensors are placed.
mlir::LogicalResult fuseOps(mlir::ModuleOp module);

} // namespace faltung::ttnn
