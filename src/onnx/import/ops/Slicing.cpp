// Ops that cut, join and pad.
#include "onnx/import/ops/Slicing.h"

#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"
#include "recipes/Pad.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Tensor sliceAlong(Tensor x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  TensorBuilder &b = x.builder();
  int64_t length = x.size(axis);
  if (step == 0)
    b.fail("a step is 0");
  if (length == 0)
    return x;
  auto bound = [&](int64_t given, int64_t least, int64_t most) {
    return std::clamp(given < 0 ? given + length : given, least, most);
  };
  if (step > 0) {
    start = bound(start, 0, length);
    int64_t count = divideUp(bound(end, start, length) - start, step);
    return b.sliceAxis(x, axis, start, count, step);
  }
  start = bound(start, 0, length - 1);
  int64_t count = divideUp(start - bound(end, -1, start), -step);
  return b.reverse(b.sliceAxis(x, axis, start + (count - 1) * step, count, -step), {axis});
}

Tensor slice(Node &node) {
  Tensor x = node.input(0);
  Shape starts = listOf(node, "starts", 1, 10), ends = listOf(node, "ends", 2, 10);
  Shape axes = listOf(node, "axes", 3, 10);
  axes = axesOf(node, axes.empty() ? axesBetween(0, std::ssize(starts)) : axes, x.rank());
  Shape steps = node.has(4) ? node.knownIntegers(4) : Shape(starts.size(), 1);
  if (!llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}))
    node.fail("starts, ends, axes and steps differ in length");
  for (auto [axis, start, end, step] : llvm::zip_equal(axes, starts, ends, steps))
    x = sliceAlong(x, axis, start, end, step);
  return x;
}

Values split(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = axisOf(node, node.integer("axis", 0), x.rank());
  auto count = static_cast<int64_t>(node.outputCount());
  Shape sizes = listOf(node, "split", 1, 13);
  if (node.integer("num_outputs", sizes.empty() ? count : std::ssize(sizes)) != count)
    node.fail("the number of its parts is not that of its outputs, which is " + Twine(count));
  if (sizes.empty()) {
    sizes.assign(count, divideUp(x.size(axis), count));
    if (node.opset >= 18)
      sizes.back() = x.size(axis) - (count - 1) * sizes.back();
  }
  return splitInto(node, x, axis, sizes);
}

Tensor concatenate(Node &node) {
  int64_t axis = axisOf(node, node.integer("axis"), node.input(0).rank());
  return node.b.concatenate(node.inputsFrom(0), axis);
}

Tensor fillOf(Node &node, Type element) {
  if (node.opset < 11)
    return node.b.full(node.real("value", 0), {}, element);
  if (!node.has(2) || productOf(node.input(2).shape()) == 0)
    return node.b.full(0, {}, element);
  // Zeros that are known become the padding of a convolution.
  Tensor fill = node.input(2);
  std::shared_ptr<const Numbers> known = node.ifKnown(fill);
  return node.b.reshape(known ? constantOf(node.b, *known, tensorTypeOf(fill)) : fill, {});
}

Tensor pad(Node &node) {
  Tensor x = node.input(0), fill = fillOf(node, x.elementType());
  Shape amounts = listOf(node, "pads", 1, 11), low(x.rank()), high(x.rank());
  Shape axes =
      node.has(3) ? axesOf(node, node.knownIntegers(3), x.rank()) : axesBetween(0, x.rank());
  if (amounts.size() != 2 * axes.size())
    node.fail("pads has " + Twine(amounts.size()) + " entries for " + Twine(axes.size()) + " axes");
  for (auto [i, axis] : llvm::enumerate(axes)) {
    low[axis] = amounts[i];
    high[axis] = amounts[axes.size() + i];
  }
  StringRef mode = node.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant")
    return node.b.pad(x, low, high, fill);

  // What is removed is not reflected.
  auto part = [](ArrayRef<int64_t> list, bool isPositive) {
    return Shape(llvm::map_range(list, [&](int64_t n) { return (n > 0) == isPositive ? n : 0; }));
  };
  using enum recipes::PadMode;
  return recipes::padByMode(node.b.pad(x, part(low, false), part(high, false)), part(low, true),
                            part(high, true),
                            mode == "edge"      ? Edge
                            : mode == "reflect" ? Reflect
                                                : Circular);
}

Tensor cropOrPad(Node &node) {
  Tensor x = node.input(0);
  Shape sizes = node.knownIntegers(1), low(x.rank()), high(x.rank());
  Shape axes =
      node.has("axes") ? axesOf(node, node.integers("axes"), x.rank()) : axesBetween(0, x.rank());
  if (sizes.size() != axes.size())
    node.fail("shape has " + Twine(sizes.size()) + " entries for " + Twine(axes.size()) + " axes");
  for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
    low[axis] = (size - x.size(axis)) / 2;
    high[axis] = size - x.size(axis) - low[axis];
  }
  return node.b.pad(x, low, high);
}

} // namespace

Values splitInto(const Node &node, Tensor x, int64_t axis, ArrayRef<int64_t> sizes) {
  int64_t start = 0;
  Values parts;
  for (int64_t size : sizes) {
    if (size < 0 || size > x.size(axis) - start)
      break;
    parts.push_back(node.b.sliceAxis(x, axis, start, size));
    start += size;
  }
  if (parts.size() != sizes.size() || start != x.size(axis))
    node.b.require("split", [&](const Constraints &check) -> LogicalResult {
      return check.fail() << "the sizes " << sizes << " do not make up " << x.size(axis);
    });
  return parts;
}

void addSlicing(Rules &rules) {
  rules.add("CenterCropPad", cropOrPad);
  rules.add("Concat", concatenate);
  rules.add("Pad", pad);
  rules.add("Slice", slice);
  rules.add("Split", split);
}

} // namespace faltung::onnx::reading
