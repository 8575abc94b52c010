#pragma once

#include "kernel/indexing/IndexSpace.h"

#include "mlir/IR/Region.h"

namespace faltung::kernel {

/// A loop over one digit of one of a region's indices.
struct IndexLoop {
  unsigned index = 0;
  /// What one step of the loop adds to the index.
  int64_t scale = 1;
  int64_t extent = 1;
  /// How far one step moves in the largest tensor that the region reads.
  int64_t readStride = 0;
};

/// Loops that together cover the indices of a scalar region, in row-major order and without loops
/// of one step. An index is cut wherever a read cuts it, so that addresses need no division.
llvm::SmallVector<IndexLoop> findLoops(mlir::Region &region);

/// Puts the loops in the order of the memory that they read. Those that do not move in it stay put.
void sortByReadStride(llvm::MutableArrayRef<IndexLoop> loops);

/// A region's indices, given a value for each loop.
llvm::SmallVector<mlir::AffineExpr> indicesFromLoops(mlir::MLIRContext *context, size_t count,
                                                     llvm::ArrayRef<IndexLoop> loops,
                                                     llvm::ArrayRef<mlir::AffineExpr> values);

llvm::SmallVector<int64_t> extentsOf(llvm::ArrayRef<IndexLoop> loops);

} // namespace faltung::kernel
