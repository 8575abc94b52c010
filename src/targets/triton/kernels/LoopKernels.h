// Kernels for maps, reductions and updates. Each takes its results, and then what its region reads.
#pragma once

#include "kernel/ir/KernelOps.h"
#include "targets/triton/kernels/KernelWriter.h"

namespace faltung::triton {

struct Launch {
  KernelSource kernel;
  int64_t programs = 1;
  int64_t warps = 4;
};

/// The points of a box, as rows and columns that are cut into tiles.
struct Points {
  llvm::SmallVector<mlir::AffineExpr> indices;
  /// In row-major order.
  mlir::AffineExpr position;
  Mask mask;
  int64_t programs = 1;
};

/// Spreads a box over the programs, in tiles that suit the reads of `region` and a row-major store.
Points spreadPoints(KernelWriter &writer, llvm::ArrayRef<int64_t> extents, mlir::Region &region);

Launch writeMap(kernel::MapOp map);

/// In more than one piece, each result has a row for each, which `combine` then folds.
Launch writeReduce(kernel::ReduceOp reduce);

/// Works in place.
Launch writeUpdate(kernel::UpdateOp update);

} // namespace faltung::triton
