// The data movement that is a layer of its own in ONNX: padding modes and depth-to-space.
#include "onnx/export/Converter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;
using namespace faltung::graph::rank;

namespace faltung::onnx::writing {
namespace {

bool differsOnlyAlong(Value x, Value y, int64_t axis) {
  Shape shape(shapeOf(x));
  if (shape.size() != shapeOf(y).size())
    return false;
  shape[axis] = shapeOf(y)[axis];
  return shapeOf(y).equals(shape);
}

/// The positions of `source` along `axis` that `x` holds, or nothing if it holds anything else.
std::optional<Shape> positionsIn(Value source, Value x, int64_t axis) {
  int64_t length = shapeOf(x)[axis];
  if (x == source)
    return llvm::to_vector<6>(llvm::seq(length));
  Operation *op = x.getDefiningOp();
  if (!isa_and_nonnull<SliceOp, ReverseOp, BroadcastInDimOp>(op) ||
      !differsOnlyAlong(op->getOperand(0), x, axis))
    return std::nullopt;
  std::optional<Shape> from = positionsIn(source, op->getOperand(0), axis);
  auto reverse = dyn_cast<ReverseOp>(op);
  auto broadcast = dyn_cast<BroadcastInDimOp>(op);
  if (!from || (reverse && !reverse.getDimensions().equals(axis)) ||
      (broadcast && !isIdentityPermutation(broadcast.getBroadcastDimensions())))
    return std::nullopt;
  return llvm::map_to_vector<6>(llvm::seq(length), [&](int64_t i) {
    if (auto slice = dyn_cast<SliceOp>(op))
      return (*from)[slice.getStartIndices()[axis] + i * slice.getStrides()[axis]];
    return (*from)[reverse ? length - 1 - i : i % std::ssize(*from)];
  });
}

/// The mode of Pad that gives `positions`, which have the axis itself from `low` on. Or else empty.
StringRef modeOf(Sizes positions, int64_t low, int64_t length) {
  bool isEdge = true, isReflection = true;
  for (auto [place, position] : llvm::enumerate(positions)) {
    int64_t i = int64_t(place) - low;
    isEdge &= position == std::clamp<int64_t>(i, 0, length - 1);
    isReflection &= position == (i < length ? std::abs(i) : 2 * (length - 1) - i);
  }
  return isEdge ? "edge" : isReflection ? "reflect" : "";
}

/// Joins the Pad of another axis before it.
Edge *emitPad(Converter &c, Edge *x, StringRef mode, int64_t axis, int64_t low, Sizes shape) {
  Attributes attributes{{"mode", mode.str()}};
  Shape pads(2 * shape.size(), 0);
  int64_t high = shape[axis] - x->shape[axis] - low;
  if (Node *earlier = x->madeBy("Pad"); earlier && earlier->attributes == attributes &&
                                        earlier->inputs[0]->shape[axis] == x->shape[axis]) {
    llvm::copy(*numbersOf(earlier->inputs[1]->known), pads.begin());
    x = earlier->inputs[0];
  }
  pads[axis] = low;
  pads[shape.size() + axis] = high;
  return c.emit("Pad", {x, c.integers(pads)}, shape, attributes);
}

/// How the operand of the first of `transposes` holds the result of the last.
std::optional<Layout> layoutThrough(ArrayRef<TransposeOp> transposes) {
  Layout layout = rowMajor(shapeOf(transposes.front()->getResult(0)));
  for (TransposeOp op : transposes) {
    std::optional<Parts> parts = partsOf(layout, shapeOf(op.getOperand()));
    if (!parts)
      return std::nullopt;
    for (Part &part : *parts)
      part.axis = invertPermutationVector(op.getPermutation())[part.axis];
    layout = layoutOf(*parts, shapeOf(op));
  }
  return layout;
}

Edge *emitDepthToSpace(Converter &c, Edge *x, const Layout &layout) {
  for (int64_t block = 2; x->rank() == 4 && block * block <= x->shape[1]; ++block) {
    if (x->shape[1] % (block * block) != 0)
      continue;
    Shape split{x->shape[0], x->shape[1] / (block * block), x->shape[2], block, x->shape[3], block};
    for (auto [mode, axes] :
         {std::pair("CRD", Shape{0, 1, 3, 5, 2, 4}), {"DCR", {0, 3, 5, 1, 2, 4}}}) {
      auto partOf = [&](int64_t axis) { return Part{axis, split[axis]}; };
      if (layoutOf(llvm::map_to_vector<8>(axes, partOf), split) == layout)
        return c.emit("DepthToSpace", {x}, {split[0], split[1], split[2] * block, split[4] * block},
                      {{"blocksize", block}, {"mode", std::string(mode)}});
    }
  }
  return nullptr;
}

} // namespace

Edge *writePaddingMode(Converter &c, Operation *op) {
  auto joined = dyn_cast<ConcatenateOp>(op);
  if (!joined || joined.getDimension() < 2 || joined.getNumOperands() > 3 ||
      carrierOf(elementOf(joined)) != elementOf(joined))
    return nullptr;
  auto axis = int64_t(joined.getDimension());
  int64_t low = 0;
  for (Value source : joined.getInputs()) {
    Shape positions;
    for (Value part : joined.getInputs())
      positions.append(positionsIn(source, part, axis).value_or(Shape()));
    int64_t length = shapeOf(source)[axis];
    if (StringRef mode = modeOf(positions, low, length);
        std::ssize(positions) == shapeOf(joined)[axis] && !mode.empty())
      return emitPad(c, c[source], mode, axis, low, shapeOf(joined));
    low += length;
  }
  return nullptr;
}

Edge *writeDepthToSpace(Converter &c, Operation *op) {
  constexpr size_t maxSteps = 4;
  auto transpose = dyn_cast<TransposeOp>(op);
  if (!transpose || !(elementOf(transpose).isF32() || elementOf(transpose).isF16()))
    return nullptr;
  for (SmallVector<TransposeOp> steps; transpose && steps.size() < maxSteps;
       transpose = producerOf<TransposeOp>(transpose.getOperand())) {
    steps.insert(steps.begin(), transpose);
    if (std::optional<Layout> layout = layoutThrough(steps))
      if (Edge *y = emitDepthToSpace(c, c.any(transpose.getOperand()), *layout))
        return y;
  }
  return nullptr;
}

} // namespace faltung::onnx::writing
