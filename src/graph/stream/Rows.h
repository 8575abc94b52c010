// Reading and writing rows whose place depends on the step. Positions are of type i64.
#pragma once

#include "graph/axes/Axis.h"

namespace faltung::graph {

/// The rows `first` moved on by `slab` in each of `steps` steps, of which `step` is the present.
struct MovingRows {
  Range first;
  int64_t slab = 0;
  stablehlo::Tensor step;
  /// 0 if that is not known.
  int64_t steps = 0;

  stablehlo::Tensor start() const;
  /// A vector of them.
  stablehlo::Tensor positions() const;
  bool stayWithin(int64_t length) const;
};

stablehlo::Tensor position(stablehlo::TensorBuilder &b, int64_t value);

/// The rows of `x` at a vector of positions, which are clamped.
stablehlo::Tensor gatherRows(stablehlo::Tensor x, int64_t dimension, stablehlo::Tensor positions);
/// Each row from one of two tensors, by a vector of booleans.
stablehlo::Tensor selectRows(stablehlo::Tensor which, int64_t dimension, stablehlo::Tensor ifTrue,
                             stablehlo::Tensor ifFalse);
/// `update` written from the row `start` on, which is clamped so that all of it fits.
stablehlo::Tensor updateRows(stablehlo::Tensor x, int64_t dimension, stablehlo::Tensor start,
                             stablehlo::Tensor update);

/// Those beyond an end of `x` are copies of the row at that end.
stablehlo::Tensor readRows(stablehlo::Tensor x, int64_t dimension, const MovingRows &rows);
/// Those beyond an end of `x` are dropped.
stablehlo::Tensor writeRows(stablehlo::Tensor x, int64_t dimension, const MovingRows &rows,
                            stablehlo::Tensor slab);

} // namespace faltung::graph
