// ONNX's ways of naming axes and elements, which count from the end if they are negative.
#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

int64_t axisOf(const Node &node, int64_t given, int64_t rank);
/// None may be named twice.
Shape axesOf(const Node &node, llvm::ArrayRef<int64_t> given, int64_t rank);
/// A list that is the attribute `name` before the opset `since`, and from then on an input. It is
/// empty if it is left out.
Shape listOf(Node &node, llvm::StringRef name, size_t input, int64_t since);

void requireRank(const Node &node, Tensor x, int64_t least, int64_t most);
inline void requireRank(const Node &node, Tensor x, int64_t rank) {
  requireRank(node, x, rank, rank);
}
/// `name` is the specification's.
void requireShape(const Node &node, llvm::StringRef name, Tensor x, llvm::ArrayRef<int64_t> shape);

/// Indices into an axis of `size`, counted from its start. One that is out of range is a mistake if
/// it is known, and otherwise fails the call.
Tensor checkedIndices(Node &node, Tensor indices, int64_t size);

/// Gives `x` axes of size 1, which become `axes`.
Tensor unsqueeze(Tensor x, llvm::ArrayRef<int64_t> axes);
/// Element `index` of an axis, without that axis.
Tensor elementAlong(Tensor x, int64_t axis, int64_t index);
/// Joins tensors along a new axis.
Tensor stack(llvm::ArrayRef<Tensor> parts, int64_t axis);

} // namespace faltung::onnx::reading
