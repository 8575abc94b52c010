#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

enum class Conv3dMode {
  Conv2d, ///< A sum of 2D convolutions.
  Native, ///< `ttnn.experimental.conv3d`
};

/// Lowers inlined and expanded StableHLO with static shapes to placed `ttnn` ops, with the work on
/// weights in a function of its own (graph/HoistConstants.h). It is then ready for `emitPython`.
mlir::LogicalResult lowerToTtnn(mlir::ModuleOp module, Conv3dMode mode);

} // namespace faltung::ttnn
