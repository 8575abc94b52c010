#pragma once

#include "recipes/Arguments.h"
#include "recipes/resizing/Taps.h"

namespace faltung::recipes {

/// Resizes floats or bytes with weighted sums, along one axis after the other.
stablehlo::Tensor interpolate(const Arguments &check, stablehlo::Tensor x, const Resizing &resizing,
                              llvm::SmallVector<ResizedAxis> axes);

} // namespace faltung::recipes
