#pragma once

#include "mlir/Pass/PassManager.h"

namespace faltung::cpu {

/// From planned `kernel` ops on tensors to the LLVM dialect, ready for `emitImage`.
void buildCodegenPipeline(mlir::OpPassManager &passes);

/// Makes the passes of that pipeline, and those of `tile`, available by name.
void registerCodegenPasses();

} // namespace faltung::cpu
