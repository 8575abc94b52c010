#pragma once

#include "stablehlo/Types.h"
#include "stablehlo/ops/SlicingOps.h"

namespace faltung::ttnn {

/// A gather that takes one element along the axes that it indexes, and all of every other axis.
struct RowLookup {
  /// The indexed axes of the operand, in the order of the index vector, and then the others.
  stablehlo::Shape tableOrder;
  int64_t indexedAxes = 0;
  /// The looked-up rows, in this shape and transposed by `resultOrder`, are the gather's result.
  stablehlo::Shape rowsShape;
  stablehlo::Shape resultOrder;

  static std::optional<RowLookup> of(stablehlo::GatherOp op);
};

} // namespace faltung::ttnn
