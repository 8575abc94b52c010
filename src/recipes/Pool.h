// Pooling along any axes, with the meanings that PyTorch and ONNX share.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::recipes {

/// Windows of one size. Each list has an entry for each of `sizes`, or is empty for its default.
struct Pooling {
  llvm::ArrayRef<int64_t> sizes;
  /// In ascending order; by default the last ones.
  llvm::ArrayRef<int64_t> axes;
  llvm::ArrayRef<int64_t> strides;
  /// A pair (low, high) for each axis. Each amount is less than the window's span.
  llvm::ArrayRef<int64_t> padding;
  llvm::ArrayRef<int64_t> dilations;
  /// Keeps a last window that overhangs the padding, unless it starts past the operand.
  bool ceilMode = false;
  /// Whether an average counts the padding among its elements. It never counts an overhang.
  bool countsPadding = false;
  /// What an average divides by, if not 0.
  int64_t divisor = 0;
};

/// An index (i64) is a row-major position among the pooled axes. Among equal elements it is that of
/// the first, but among NaNs, which are the largest, that of the last.
struct Maxima {
  stablehlo::Tensor values, indices;
};

stablehlo::Tensor maxPool(stablehlo::Tensor x, const Pooling &pooling);
Maxima maxPoolWithIndices(stablehlo::Tensor x, const Pooling &pooling);
stablehlo::Tensor averagePool(stablehlo::Tensor x, const Pooling &pooling);

// Here `sizes` are the result's. Result `i` covers the elements from i * length / size, rounded
// down, to before (i + 1) * length / size, rounded up.

Maxima adaptiveMaxPool(stablehlo::Tensor x, llvm::ArrayRef<int64_t> sizes,
                       llvm::ArrayRef<int64_t> axes = {});
stablehlo::Tensor adaptiveAveragePool(stablehlo::Tensor x, llvm::ArrayRef<int64_t> sizes,
                                      llvm::ArrayRef<int64_t> axes = {});

} // namespace faltung::recipes
