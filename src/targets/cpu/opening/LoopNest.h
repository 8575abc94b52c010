#pragma once

#include "kernel/indexing/LoopOrder.h"

namespace faltung::cpu {

/// Loops of a region, of which the innermost few may run as one, to fill vectors.
struct LoopNest {
  llvm::SmallVector<kernel::IndexLoop> loops;
  size_t joined = 1;

  /// Joins inner loops while every access stays linear, and so does every other use of an index.
  /// With `acrossTests`, an index that is only compared need not.
  void joinInnerLoops(mlir::Region &region, bool acrossTests = false);

  llvm::SmallVector<int64_t> getExtents() const;
  /// Adds what the loops give to the region's indices, from a value for each of `getExtents()`.
  void addIndices(kernel::IndexSpace &space, llvm::ArrayRef<mlir::AffineExpr> point,
                  llvm::MutableArrayRef<mlir::AffineExpr> indices) const;
};

} // namespace faltung::cpu
