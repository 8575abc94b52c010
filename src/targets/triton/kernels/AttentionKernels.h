// The kernels of an attention's methods, which prelude/attention.py launches.
#pragma once

#include "targets/triton/kernels/LoopKernels.h"
#include "targets/triton/planning/ConvPlan.h"

namespace faltung::triton {

/// A program takes a block of queries through all keys, for a block of the values' features.
struct OnePassAttention {
  /// It takes the result, the queries, keys and values, and what the scores read.
  KernelSource kernel;
  /// Groups times blocks of features.
  int64_t matrices = 1;
  /// Of queries and keys.
  llvm::SmallVector<Tile> tiles = {};
};

OnePassAttention writeOnePass(kernel::AttentionOp attention);

/// (group, query, key), with one for each axis that the scores' own indices leave out.
llvm::SmallVector<int64_t> maskShapeOf(kernel::AttentionOp attention);

/// Gives the scores for products of zero.
Launch writeMask(kernel::AttentionOp attention);

} // namespace faltung::triton
