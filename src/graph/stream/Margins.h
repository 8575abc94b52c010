// Edge and reflect padding, which StableHLO spells as a concatenation of a tensor with its own
// rows.
#pragma once

#include "stablehlo/ops/ShapeOps.h"

namespace faltung::graph {

/// The rows on one side. The `k`th from the edge, from 0, copies the row that is `depth + k * step`
/// inside that edge: for edge padding both are 0, and for reflection 1.
struct Margin {
  int64_t size = 0;
  int64_t depth = 0;
  int64_t step = 0;

  /// How many rows at that end of the tensor it needs.
  int64_t reach() const { return size == 0 ? 0 : std::max(depth, depth + (size - 1) * step) + 1; }
};

struct Margins {
  /// The operand that is padded.
  unsigned operand = 0;
  Margin low, high;
};

/// Nothing if a margin has other rows than those near its own end, as when the tensor wraps around.
std::optional<Margins> findMargins(stablehlo::ConcatenateOp op);

} // namespace faltung::graph
