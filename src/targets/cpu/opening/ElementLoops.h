#pragma once

#include "targets/cpu/opening/LoopNest.h"
#include "targets/cpu/opening/Loops.h"

namespace faltung::cpu {

/// The loops over the indices of a region that gives one element of `type` at each.
struct ElementLoops {
  ElementLoops(mlir::Region &body, mlir::Type type, int64_t vectorBytes,
               bool joinsAcrossTests = false);

  /// The region's indices and their row-major position, from a value for each loop.
  std::pair<llvm::SmallVector<mlir::AffineExpr>, mlir::AffineExpr>
  locate(kernel::IndexSpace &space, llvm::ArrayRef<mlir::AffineExpr> values) const;

  /// Gives the loops of this map spans where those pay, and returns a map for each. Its indices are
  /// the loops.
  llvm::SmallVector<mlir::OwningOpRef<kernel::MapOp>> cutIntoSpans(kernel::MapOp map);

  LoopNest nest;
  size_t rank;
  /// The nest's loops, from the outermost to the innermost.
  llvm::SmallVector<size_t> order;
  Loops loops;
};

} // namespace faltung::cpu
