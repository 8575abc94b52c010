#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Moves a bias into the product, convolution or norm before it, a weight into its norm, and a
/// division by the window's size into the sum pooling before it. Runs before tensors are placed.
mlir::LogicalResult fuseOps(mlir::ModuleOp module);

} // namespace faltung::ttnn
