#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// NumPy's `take_along_axis`, for indices that are in range.
Tensor takeAlong(Tensor x, int64_t axis, Tensor indices);

} // namespace faltung::onnx::reading
