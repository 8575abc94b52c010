#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// With each sequence replaced by its tensors, which alone can leave a region.
Values flattenSequences(mlir::ValueRange values);
/// Undoes that, for values of these types.
Values restoreSequences(Node &node, mlir::ValueRange tensors, mlir::TypeRange types);

} // namespace faltung::onnx::reading
