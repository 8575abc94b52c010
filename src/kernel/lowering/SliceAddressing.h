#pragma once

#include "kernel/lowering/ScalarBuilder.h"

namespace faltung::kernel {

/// How `gather` and `scatter`, which mirror each other, address their operand. The *slices* are the
/// gather's result or the scatter's updates. Each of their axes either runs along a window of the
/// operand or picks an entry of the tensor of start indices.
struct SliceAddressing {
  llvm::ArrayRef<int64_t> windowAxes;       ///< of the slices
  llvm::ArrayRef<int64_t> collapsedAxes;    ///< of the operand
  llvm::ArrayRef<int64_t> operandBatchAxes; ///< paired with `startsBatchAxes`
  llvm::ArrayRef<int64_t> startsBatchAxes;
  llvm::ArrayRef<int64_t> startedAxes; ///< The operand's axis for each component of a start index.
  int64_t componentAxis;               ///< of the start indices; may be one past their last

  struct OperandAxis {
    std::optional<int64_t> sliceAxis; ///< The axis of the slices whose index is added, if any.
    std::optional<int64_t> component; ///< The component of the start index that is added, if any.
  };
  /// What makes up the index along each axis of the operand.
  llvm::SmallVector<OperandAxis> describe(size_t operandRank, size_t slicesRank) const;

  /// Where the start indices hold `component` for the element of the slices at `indices`.
  Values locateStart(ScalarBuilder &b, mlir::ValueRange indices, int64_t component,
                     size_t startsRank) const;
};

} // namespace faltung::kernel
