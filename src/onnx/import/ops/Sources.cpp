// Ops that make a tensor from numbers or from a shape.
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Tensor vectorOf(Node &node, ArrayRef<int64_t> integers) {
  return node.b.table(integers, {std::ssize(integers)}, node.b.builder.getI64Type());
}

Tensor constant(Node &node) {
  Builder &types = node.b.builder;
  if (node.has("value_int"))
    return node.b.full(node.integer("value_int"), {}, types.getI64Type());
  if (node.has("value_ints"))
    return vectorOf(node, node.integers("value_ints"));
  if (node.has("value_float"))
    return node.b.full(node.real("value_float"), {}, types.getF32Type());
  if (node.has("value_floats")) {
    SmallVector<double> values = node.reals("value_floats");
    return node.b.table(values, {std::ssize(values)}, types.getF32Type());
  }
  if (node.has("value_string") || node.has("value_strings") || node.has("sparse_value"))
    node.fail("strings and sparse tensors are not supported");
  return node.tensor("value");
}

Tensor constantOfShape(Node &node) {
  Tensor fill = node.has("value") ? node.b.reshape(node.tensor("value"), {})
                                  : node.b.full(0, {}, node.b.builder.getF32Type());
  return node.b.broadcast(fill, node.knownIntegers(0), {});
}

Tensor shape(Node &node) {
  Tensor x = node.input(0);
  auto bound = [&](StringRef name, int64_t byDefault) {
    int64_t given = node.integer(name, byDefault);
    return std::clamp<int64_t>(given < 0 ? given + x.rank() : given, 0, x.rank());
  };
  return vectorOf(node, x.shape()
                            .take_front(bound("end", x.rank()))
                            .drop_front(std::min(bound("start", 0), bound("end", x.rank()))));
}

Tensor range(Node &node) {
  node.ignore("stash_type");
  Type element = node.input(0).elementType(), wide = widened(element);
  Number start = node.knownNumber(0), step = node.knownNumber(2);
  Number length = node.knownNumber(1) - start;
  // As ONNX Runtime rounds it.
  Number steps = wide.isF32()   ? static_cast<float>(length) / static_cast<double>(step)
                 : wide.isF64() ? static_cast<double>(length) / static_cast<double>(step)
                                : length / step;
  if (step == 0 || std::isnan(steps))
    node.fail("it never reaches its limit");
  auto count = static_cast<int64_t>(std::clamp<Number>(std::ceil(steps), 0, unbounded));
  Tensor result = node.b.iota({count}, wide, 0);
  result = step == 1 ? result : result * step;
  return convert(start == 0 ? result : result + start, element);
}

/// How far each element of a stack of matrices is above the main diagonal.
Tensor diagonalsOf(Tensor x) {
  TensorBuilder &b = x.builder();
  auto along = [&](int64_t axis) { return b.iota(x.shape(), b.builder.getI64Type(), axis); };
  return along(x.rank() - 1) - along(x.rank() - 2);
}

Tensor eyeLike(Node &node) {
  Tensor x = node.input(0);
  requireRank(node, x, 2);
  return convert(equal(diagonalsOf(x), node.integer("k", 0)),
                 node.elementType("dtype", x.elementType()));
}

Tensor triangle(Node &node) {
  Tensor x = node.input(0);
  requireRank(node, x, 2, unbounded);
  Operand k = node.has(1) ? Operand(node.b.reshape(node.input(1), {})) : Operand(0);
  return select(node.flag("upper", true) ? diagonalsOf(x) >= k : diagonalsOf(x) <= k, x, 0);
}

Tensor oneHot(Node &node) {
  TensorBuilder &b = node.b;
  Tensor indices = convert(node.input(0), b.builder.getI64Type()), values = node.input(2);
  requireShape(node, "values", values, {2});
  int64_t axis = axisOf(node, node.integer("axis", -1), indices.rank() + 1);
  auto depth = static_cast<int64_t>(std::fmin(std::fmax(node.knownNumber(1), -1), unbounded));
  Shape shape(indices.shape());
  shape.insert(shape.begin() + axis, depth);
  Tensor places = b.iota(shape, indices.elementType(), axis);
  Tensor isHot = equal(unsqueeze(select(indices < 0, indices + depth, indices), axis), places);
  return select(isHot, elementAlong(values, 0, 1), elementAlong(values, 0, 0));
}

} // namespace

void addSources(Rules &rules) {
  rules.add("Constant", constant);
  rules.add("ConstantOfShape", constantOfShape);
  rules.add("EyeLike", eyeLike);
  rules.add("OneHot", oneHot);
  rules.add("Range", range);
  rules.add("Shape", shape);
  rules.add("Size", [](Node &node) {
    return node.b.full(productOf(node.input(0).shape()), {}, node.b.builder.getI64Type());
  });
  rules.add("Trilu", triangle);
}

} // namespace faltung::onnx::reading
