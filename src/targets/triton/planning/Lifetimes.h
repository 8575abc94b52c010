// When a program makes and frees its tensors. A view is another name for its tensor.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::triton {

int64_t bytesOf(mlir::Value tensor);

/// Whether a function makes the tensor, and so may overwrite it or give it away. The rest are
/// arguments, constants and what `prepare` has made.
bool isOwned(mlir::Value tensor);

/// Whether the tensor is the same in all calls, and there before the first.
bool isPrepared(mlir::Value tensor);

/// For each op of a function, the tensors whose last use it is. None of them is a view.
llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value>>
findDeaths(mlir::func::FuncOp function);

/// Makes a copy wherever an op takes over a tensor that the function does not own, or still needs.
/// Afterwards updates and convolutions work in place, loops own their state, and results share no
/// memory with anything.
mlir::LogicalResult insertCopies(mlir::ModuleOp module);

} // namespace faltung::triton
