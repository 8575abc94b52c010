#pragma once

#include "recipes/Pool.h"

namespace faltung::recipes {

/// The positions that each result reads along one axis. A position may come twice, and one past the
/// end reads the lowest value.
struct WindowTable {
  int64_t axis, resultCount, tapCount;
  /// By result and then by tap.
  std::vector<int64_t> positions;

  /// Replaces `axis` by an axis of results and an axis of taps.
  stablehlo::Tensor read(stablehlo::Tensor x) const;
};

/// The tables' axes ascend.
Maxima findMaxima(stablehlo::Tensor x, llvm::ArrayRef<WindowTable> tables);

} // namespace faltung::recipes
