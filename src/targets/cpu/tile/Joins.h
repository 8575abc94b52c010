// Where control flow hands one value on as another.
#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::tile {

/// An operand that reappears as block arguments or results.
struct Join {
  mlir::OpOperand *source;
  llvm::SmallVector<mlir::Value, 2> targets;
};

/// Whether `op` is an `scf` loop or branch whose joins are known.
bool isStructuredControlFlow(mlir::Operation *op);

/// The joins that start at `op`: a loop, a terminator in structured control flow, or a branch.
llvm::SmallVector<Join> getJoins(mlir::Operation *op);

} // namespace faltung::tile
