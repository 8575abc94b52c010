#include "onnx/import/ops/Axes.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {

int64_t axisOf(const Node &node, int64_t given, int64_t rank) {
  if (given < -rank || given >= rank)
    node.fail("the axis is " + Twine(given) + ", but the rank is " + Twine(rank));
  return given < 0 ? given + rank : given;
}

Shape axesOf(const Node &node, ArrayRef<int64_t> given, int64_t rank) {
  Shape axes;
  for (int64_t entry : given) {
    int64_t axis = axisOf(node, entry, rank);
    if (llvm::is_contained(axes, axis))
      node.fail("the axis " + Twine(axis) + " is named twice");
    axes.push_back(axis);
  }
  return axes;
}

Shape listOf(Node &node, StringRef name, size_t input, int64_t since) {
  if (node.opset < since)
    return node.integers(name);
  return node.has(input) ? node.knownIntegers(input) : Shape();
}

void requireRank(const Node &node, Tensor x, int64_t least, int64_t most) {
  if (x.rank() >= least && x.rank() <= most)
    return;
  StringRef bound = least == most ? "" : x.rank() < least ? "at least " : "at most ";
  node.fail("an input is " + describe(x.getType()) + ", but its rank must be " + bound +
            Twine(std::clamp(x.rank(), least, most)));
}

void requireShape(const Node &node, StringRef name, Tensor x, ArrayRef<int64_t> shape) {
  if (x.shape() != shape)
    node.fail(name + " is " + describe(x.getType()) + ", but must be " +
              describe(node.b.tensorType(shape, x.elementType())));
}

Tensor checkedIndices(Node &node, Tensor indices, int64_t size) {
  if (kindOf(indices.elementType()) != ElementKind::Signed)
    node.fail("the indices are " + describe(indices.getType()) + ", and not signed integers");
  indices = convert(indices, node.b.builder.getI64Type());
  std::string range = "out of range for an axis of " + std::to_string(size);
  if (std::shared_ptr<const Numbers> known = node.ifKnown(indices)) {
    Numbers positions;
    for (Number index : *known) {
      if (index < -size || index >= size)
        node.fail("the index " + Twine(static_cast<int64_t>(index)) + " is " + range);
      positions.push_back(index < 0 ? index + size : index);
    }
    return constantOf(node.b, positions, tensorTypeOf(indices));
  }
  node.require((indices >= -size) & (indices < size), "an index is " + range, "index");
  return select(indices < 0, indices + size, indices);
}

Tensor unsqueeze(Tensor x, ArrayRef<int64_t> axes) {
  Shape shape(x.shape()), sorted(axes);
  llvm::sort(sorted);
  for (int64_t axis : sorted)
    shape.insert(shape.begin() + axis, 1);
  return x.builder().reshape(x, shape);
}

Tensor elementAlong(Tensor x, int64_t axis, int64_t index) {
  TensorBuilder &b = x.builder();
  return b.reshapeAxes(b.sliceAxis(x, axis, index, 1), axis, 1, {});
}

Tensor stack(ArrayRef<Tensor> parts, int64_t axis) {
  TensorBuilder &b = parts.front().builder();
  Values raised;
  for (Tensor part : parts)
    raised.push_back(b.reshapeAxes(part, axis, 0, {1}));
  return b.concatenate(raised, axis);
}

} // namespace faltung::onnx::reading
