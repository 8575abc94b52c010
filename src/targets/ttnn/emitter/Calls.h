#pragma once

#include "targets/ttnn/emitter/PythonText.h"

#include "mlir/IR/Operation.h"

namespace faltung::ttnn {

/// The call of the library for an op. `operands` are Python expressions.
Bracketed ttnnCall(mlir::Operation *op, llvm::ArrayRef<std::string> operands);

/// The PyTorch expression for an op that makes a PyTorch tensor from others, or from nothing.
Bracketed torchCall(mlir::Operation *op, llvm::ArrayRef<std::string> operands);

/// The expression for an op that takes an index, on the device or in PyTorch.
Bracketed rowCall(mlir::Operation *op, llvm::ArrayRef<std::string> operands);

/// The Python functions that those expressions call.
extern const llvm::StringLiteral rowFunctions;

} // namespace faltung::ttnn
