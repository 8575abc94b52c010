#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// Cuts all of an axis into parts of these sizes.
Values splitInto(const Node &node, Tensor x, int64_t axis, llvm::ArrayRef<int64_t> sizes);

} // namespace faltung::onnx::reading
