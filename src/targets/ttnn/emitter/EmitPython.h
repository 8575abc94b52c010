#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::ttnn {

struct EmitterOptions {
  /// One for each argument. Weights are looked up by theirs.
  llvm::ArrayRef<std::string> argumentNames;
  /// Says where in the model an op comes from. It may give nothing.
  llvm::function_ref<std::string(mlir::Location)> describeLocation;
};

/// Writes the Python program for a function that has been through the pipeline (Pipeline.h).
/// docs/ttnn.md describes the program.
std::string emitPython(mlir::func::FuncOp function, const EmitterOptions &options);

} // namespace faltung::ttnn
