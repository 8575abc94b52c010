// Padding with a tensor's own elements. For padding with a constant there is TensorBuilder::pad.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::recipes {

/// How "abc" goes on.
enum class PadMode : uint8_t {
  Edge,    ///< aa abc cc
  Reflect, ///< cb abc ba
  Circular ///< bc abc ab
};

/// `low` and `high` have an amount for each axis, which may exceed its length. Negative amounts
/// remove elements, after the positive ones have been added.
stablehlo::Tensor padByMode(stablehlo::Tensor x, llvm::ArrayRef<int64_t> low,
                            llvm::ArrayRef<int64_t> high, PadMode mode);

} // namespace faltung::recipes
