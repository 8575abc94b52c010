#pragma once

#include "runtime/Program.h"
#include "support/Store.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace faltung::cpu {

/// Adds the dialects and translations that the schedule and code generation need.
void registerCodegenDialects(mlir::DialectRegistry &registry);

/// Links the code of a module that has had `identifyKernels` and `lowerHost`, for the CPU that it
/// names. What `store` lacks is compiled as in Units.h. The module is used up.
mlir::FailureOr<runtime::CodeVariant> emitImage(mlir::ModuleOp module,
                                                void (*lower)(mlir::OpPassManager &), Store &store);

/// The assembly of a module in the LLVM dialect.
mlir::FailureOr<std::string> emitAssembly(mlir::ModuleOp module);

} // namespace faltung::cpu
