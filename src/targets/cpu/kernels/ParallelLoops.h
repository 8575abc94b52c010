#pragma once

#include "kernel/indexing/LoopOrder.h"
#include "targets/cpu/kernels/KernelBuilder.h"

namespace faltung::cpu {

/// Loops of a region, of which the innermost few may run as one, to fill vectors.
struct LoopNest {
  llvm::SmallVector<kernel::IndexLoop> loops;
  size_t joined = 1;

  /// Joins inner loops while they do not fill `lanes` evenly and every access stays linear.
  void joinInnerLoops(mlir::Region &region, int64_t lanes);

  llvm::SmallVector<int64_t> getExtents() const;
  /// Adds what the loops give to the region's indices, from a value for each of `getExtents()`.
  void addIndices(kernel::IndexSpace &space, llvm::ArrayRef<Index> point,
                  llvm::MutableArrayRef<Index> indices) const;
};

/// The lanes for a loop: no more than `most`, nor than a power of two that covers it.
int64_t fitLanes(int64_t extent, int64_t most);

/// Roughly the instructions that one evaluation of a scalar region takes.
int64_t countInstructions(mlir::Region &region);

/// Cuts a nest of independent iterations into tasks, emits the loops of one, and returns their
/// number. The loop at `laneLoop` runs in `lanes`. `work` is the cost of the body, in instructions.
int64_t emitParallelLoops(KernelBuilder &kernel, llvm::ArrayRef<int64_t> extents, size_t laneLoop,
                          int64_t lanes, int64_t work,
                          llvm::function_ref<void(llvm::ArrayRef<Index>, const Lanes &)> body);

} // namespace faltung::cpu
