#pragma once

#include "targets/cpu/kernels/ConvTask.h"

namespace faltung::cpu {

/// The taps of one phase that meet elements of the input, and not the zeros between those.
class Taps {
public:
  Taps(const ConvTask &task, llvm::ArrayRef<Index> phases);

  /// Along each axis. The other functions take a point below these.
  llvm::SmallVector<Index> getCounts() const;
  /// How far from a row's position in the grid the tap reads.
  Index distanceOf(llvm::ArrayRef<Index> point, const StridedView &grid) const;
  /// Among all taps of the packed filter.
  Index numberOf(llvm::ArrayRef<Index> point) const;

private:
  /// Those of one axis: `count` of them, `tapStep` apart.
  struct Range {
    Index count;
    Index firstTap;
    int64_t tapStep;
    /// Where the first of them reads, from the position of the row in the grid.
    Index firstInGrid;
  };

  Range findRange(const AxisLayout &layout, Index phase) const;

  const ConvTask &task;
  KernelBuilder &kernel;
  llvm::SmallVector<Range> ranges;
};

} // namespace faltung::cpu
