// The library sees a tensor as rows along its last axis.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::ttnn {

inline int64_t rowLengthOf(mlir::Value x) {
  llvm::ArrayRef<int64_t> shape = stablehlo::shapeOf(x);
  return shape.empty() ? 1 : shape.back();
}

/// [1, 1, rows, their length], as windows, norms and sorts take their input.
inline stablehlo::Shape flattened(llvm::ArrayRef<int64_t> shape) {
  return {1, 1, productOf(shape.drop_back()), shape.back()};
}

} // namespace faltung::ttnn
