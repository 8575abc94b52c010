#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::kernel {

/// Orders the kernels of each loop, and of a stream's step, so that the state needs memory only
/// once and keeps nothing else alive.
///
/// - The map or update that gives a tensor's next value runs as soon as nothing reads the old one.
///   If a next value must be computed sooner, a map copies it at that moment.
/// - A fill that starts a loop's state, or that a branch gives, is made there and for that use
/// alone.
///
/// Run it after views are made.
mlir::LogicalResult placeState(mlir::ModuleOp module);

/// The operands of the function's return that replace its state arguments, which are its last.
llvm::MutableArrayRef<mlir::OpOperand> getNextState(mlir::func::FuncOp function);

} // namespace faltung::kernel
