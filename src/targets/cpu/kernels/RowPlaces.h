#pragma once

#include "targets/cpu/kernels/ConvTask.h"

namespace faltung::cpu {

/// Where the rows of a task's products are. They are the steps of its block in row-major order,
/// whose extents are known only at run time. Dividing by those would be slow, so the task fills
/// tables once.
class RowPlaces {
public:
  /// `strides` are those of what the products read.
  RowPlaces(const ConvTask &task, llvm::ArrayRef<Index> strides);

  /// The distance of a row from the first. Rows past the last repeat it, unless they are evenly
  /// spaced.
  Index offsetOf(Index row) const;
  /// The step along each axis, for Strassen or a plan that writes from registers. A row past the
  /// last has any.
  llvm::SmallVector<Index> stepsOf(Index row) const;
  /// The axis along which rows follow each other.
  size_t getInnerAxis() const { return longAxes.empty() ? 0 : longAxes.back(); }

private:
  Index offsetAt(llvm::ArrayRef<Index> steps) const;

  const ConvTask &task;
  KernelBuilder &kernel;
  llvm::SmallVector<Index> strides;
  /// Those that can have more than one step. A lone one needs no table of steps.
  llvm::SmallVector<size_t> longAxes;
  mlir::Value offsets;
  mlir::Value steps;
};

} // namespace faltung::cpu
