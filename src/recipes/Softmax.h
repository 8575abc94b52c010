// Softmax of floats over any axes. It is computed in at least f32, and has the operand's type.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::recipes {

/// What becomes of a row whose elements are all -infinity.
enum class MaskedRows : uint8_t { NaN, Zero };

stablehlo::Tensor softmax(stablehlo::Tensor x, llvm::ArrayRef<int64_t> axes,
                          MaskedRows maskedRows = MaskedRows::NaN);
stablehlo::Tensor logSoftmax(stablehlo::Tensor x, llvm::ArrayRef<int64_t> axes);

} // namespace faltung::recipes
