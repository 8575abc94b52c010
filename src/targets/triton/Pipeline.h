#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace faltung::triton {

mlir::LogicalResult checkSupport(mlir::ModuleOp module);

/// From a simplified module to kernel ops that a program can launch one by one.
void buildPipeline(mlir::OpPassManager &passes, bool fastMath);

void registerPasses();

} // namespace faltung::triton
