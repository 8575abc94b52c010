// Constants along the streamed axis, as resizing and pooling have them.
#pragma once

#include "graph/axes/Passage.h"

namespace faltung::graph {

/// For a gather along the axis by a constant table, a narrow window on its operand that holds every
/// row that the table names. Nothing for any other op, or if the table jumps about.
std::optional<Reach> findLookupReach(const Passage &passage);

/// A constant whose rows repeat, but for a few at each end, so that it can go on for any length.
struct Pattern {
  /// The constant with its middle cut down to between one and two periods.
  mlir::DenseElementsAttr shortest;
  int64_t head = 0;
  int64_t period = 1;
  int64_t tail = 0;
  /// What each period adds to a table of integers.
  int64_t advance = 0;
};

std::optional<Pattern> findPattern(mlir::Value constant, Axis axis);

/// The rows at a vector of `positions`, if the constant had `length` rows. That must differ from
/// its own by whole periods, and leave room for both ends.
stablehlo::Tensor readPattern(const Pattern &pattern, int64_t dimension,
                              stablehlo::Tensor positions, stablehlo::Tensor length);

} // namespace faltung::graph
