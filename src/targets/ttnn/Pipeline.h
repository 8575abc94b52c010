#pragma once

#include "mlir/Pass/PassManager.h"

namespace faltung::ttnn {

enum class Conv3dMode {
  Conv2d, ///< A sum of 2D convolutions.
  Native, ///< `ttnn.experimental.conv3d`
};

/// From inlined and expanded StableHLO with static shapes to placed `ttnn` ops, with the work on
/// weights in a function of its own (graph/HoistConstants.h). It is then ready for `emitPython`.
void buildPipeline(mlir::OpPassManager &passes, Conv3dMode mode);

/// Makes each step of the pipeline, and the whole of it, available to `faltung-opt`.
void registerPasses();

} // namespace faltung::ttnn
