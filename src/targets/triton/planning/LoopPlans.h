// How maps and reductions are cut into tiles. These go by rule, and are not timed.
#pragma once

#include "kernel/indexing/LoopOrder.h"
#include "kernel/ir/KernelOps.h"

namespace faltung::triton {

/// The smallest power of two that covers `extent`, within bounds.
int64_t fitTile(int64_t extent, int64_t least, int64_t most);

/// A row-major result is taken as a matrix. Where the region reads in another order, rows run along
/// what it reads, so that both loads and stores are of neighbours.
struct MapPlan {
  int64_t rows = 1, columns = 1;
  int64_t tileRows = 1, tileColumns = 1;
};

MapPlan planMap(int64_t elements, mlir::Region &region);

/// A program takes `steps` tiles of terms for its results. Few results are summed in pieces, so
/// that there are programs for the whole GPU.
struct ReducePlan {
  /// The reduced indices, in the order of memory.
  llvm::SmallVector<kernel::IndexLoop> termLoops;
  int64_t tileResults = 1, tileTerms = 1;
  int64_t pieces = 1, steps = 1;
};

ReducePlan planReduce(kernel::ReduceOp reduce);

} // namespace faltung::triton
