#pragma once

#include "targets/Footprint.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::triton {

/// The bytes of the tensors that a program holds on its device. What PyTorch's allocator keeps
/// beyond those, it gives back before it runs out.
struct Memory {
  Footprint footprint;
  /// For each layer of the entry, all that is held beside its own scratch memory.
  llvm::DenseMap<mlir::Operation *, int64_t> heldAt;

  /// Needs a function that has been through the whole pipeline.
  static Memory of(mlir::func::FuncOp entry);
};

/// The call of the function that prepares the weights, or null.
mlir::func::CallOp findPrepareCall(mlir::func::FuncOp entry);
mlir::func::FuncOp calleeOf(mlir::func::CallOp call);

/// The weights and constants that the entry reads as they are.
llvm::SmallVector<mlir::Value> findUnpreparedWeights(mlir::func::FuncOp entry);

} // namespace faltung::triton
