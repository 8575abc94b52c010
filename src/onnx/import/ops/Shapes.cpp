// Ops that rearrange or repeat all elements.
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Tensor reshape(Node &node) {
  Tensor x = node.input(0);
  Shape given = node.knownIntegers(1), shape = given;
  bool copiesSizes = !node.flag("allowzero");
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size == 0 && copiesSizes)
      size = x.size(static_cast<int64_t>(axis));
  if (int64_t *open = llvm::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = productOf(shape) > 0 ? productOf(x.shape()) / productOf(shape) : -1;
  }
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
      productOf(shape) != productOf(x.shape()))
    node.b.require("reshape", [&](const Constraints &check) -> LogicalResult {
      return check.fail() << x.getType() << " cannot take the shape " << ArrayRef(given);
    });
  return node.b.reshape(x, shape);
}

Tensor flatten(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.integer("axis", 1);
  axis = axis == x.rank() ? axis : axisOf(node, axis, x.rank());
  return node.b.reshape(
      x, {productOf(x.shape().take_front(axis)), productOf(x.shape().drop_front(axis))});
}

Tensor squeeze(Node &node) {
  Tensor x = node.input(0);
  Shape axes = axesOf(node, listOf(node, "axes", 1, 13), x.rank()), shape;
  for (int64_t axis : llvm::seq(x.rank()))
    if (axes.empty() ? x.size(axis) != 1 : !llvm::is_contained(axes, axis))
      shape.push_back(x.size(axis));
    else if (x.size(axis) != 1)
      node.fail("axis " + Twine(axis) + " of " + describe(x.getType()) + " is not of size 1");
  return node.b.reshape(x, shape);
}

Tensor addAxes(Node &node) {
  Tensor x = node.input(0);
  Shape axes = listOf(node, "axes", 1, 13);
  return unsqueeze(x, axesOf(node, axes, x.rank() + std::ssize(axes)));
}

Tensor transpose(Node &node) {
  Tensor x = node.input(0);
  return node.b.transpose(x, node.has("perm") ? node.integers("perm")
                                              : Shape(llvm::reverse(llvm::seq(x.rank()))));
}

Tensor broadcast(Node &node) {
  Tensor x = node.input(0);
  Shape shape = node.knownIntegers(1);
  // PyTorch's exporters can leave its -1 for a size that stays.
  llvm::replace(shape, -1, 1);
  return expand(x, broadcastShapes(node.b, "expand", x.shape(), shape));
}

Tensor tile(Node &node) {
  Tensor x = node.input(0);
  Shape repeats = node.knownIntegers(1), spread, kept, shape;
  if (std::ssize(repeats) != x.rank())
    node.fail("there are " + Twine(repeats.size()) + " repeats for the rank " + Twine(x.rank()));
  for (auto [size, count] : llvm::zip_equal(x.shape(), repeats)) {
    if (count != 1 && size != 1)
      spread.push_back(count);
    kept.push_back(std::ssize(spread));
    spread.push_back(size == 1 ? count : size);
    shape.push_back(productOf({size, count}));
  }
  return node.b.reshape(node.b.broadcast(x, spread, kept), shape);
}

struct Blocks {
  explicit Blocks(Node &node)
      : x(node.input(0)), size(node.integer("blocksize")),
        isDepthFirst(node.choice("mode", {"DCR", "CRD"}) == "DCR") {
    requireRank(node, x, 4);
    if (size < 1 || !llvm::isInt<16>(size))
      node.fail("blocksize is " + Twine(size));
  }

  Tensor x;
  int64_t size;
  /// Whether the place within a block is the outer part of the channel.
  bool isDepthFirst;
};

Tensor depthToSpace(Node &node) {
  auto [x, size, isDepthFirst] = Blocks(node);
  TensorBuilder &b = node.b;
  int64_t channels = x.size(1) / (size * size);
  Tensor moved =
      isDepthFirst
          ? b.transpose(b.reshapeAxes(x, 1, 1, {size, size, channels}), {0, 3, 4, 1, 5, 2})
          : b.transpose(b.reshapeAxes(x, 1, 1, {channels, size, size}), {0, 1, 4, 2, 5, 3});
  return b.reshapeAxes(moved, 2, 4, {x.size(2) * size, x.size(3) * size});
}

Tensor spaceToDepth(Node &node) {
  auto [x, size, isDepthFirst] = Blocks(node);
  TensorBuilder &b = node.b;
  Tensor split = b.reshapeAxes(x, 2, 2, {x.size(2) / size, size, x.size(3) / size, size});
  Tensor moved =
      b.transpose(split, isDepthFirst ? Shape{0, 3, 5, 1, 2, 4} : Shape{0, 1, 3, 5, 2, 4});
  return b.reshapeAxes(moved, 1, 3, {productOf({x.size(1), size, size})});
}

} // namespace

void addShapes(Rules &rules) {
  rules.add("DepthToSpace", depthToSpace);
  rules.add("Expand", broadcast);
  rules.add("Flatten", flatten);
  rules.add("Identity", [](Node &node) { return node.anyInput(0); });
  rules.add("Reshape", reshape);
  rules.add("SpaceToDepth", spaceToDepth);
  rules.add("Squeeze", squeeze);
  rules.add("Tile", tile);
  rules.add("Transpose", transpose);
  rules.add("Unsqueeze", addAxes);
}

} // namespace faltung::onnx::reading
