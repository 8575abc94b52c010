#pragma once

#include "runtime/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Adds the dialects and translations that the schedule and code generation need.
void registerCodegenDialects(mlir::DialectRegistry &registry);

/// Compiles and links the result of the CPU pipeline, for the CPU that the module names. The module
/// is used up. `describeLocation` words each layer's place for the user.
mlir::FailureOr<runtime::CodeVariant>
emitImage(mlir::ModuleOp module, llvm::function_ref<std::string(mlir::Location)> describeLocation);

/// The code that `emitImage` would link, as assembly. The module is used up.
mlir::FailureOr<std::string> emitAssembly(mlir::ModuleOp module);

} // namespace faltung::cpu
