#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace faltung {

/// Whether the environment variable FALTUNG_VERIFY is 1.
bool verifiesEachPass();

/// Runs the passes that `build` adds. The module must be valid, and is trusted to stay so unless
/// `verifiesEachPass`. A pass that leaves invalid IR is then an internal error.
mlir::LogicalResult runPipeline(mlir::ModuleOp module,
                                llvm::function_ref<void(mlir::OpPassManager &)> build);

} // namespace faltung
