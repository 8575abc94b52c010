#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

Shape withoutUnitAxes(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector<6>(shape, [](int64_t size) { return size != 1; });
}

Value lowerReshape(Converter &c, stablehlo::ReshapeOp op) {
  ArrayRef<int64_t> from = shapeOf(op.getOperand());
  Shape to(shapeOf(op));
  Value compact = c.compact(op.getOperand());
  if (productOf(shapeOf(compact)) == 1)
    return c.reshape(compact, Shape(to.size(), 1));
  if (withoutUnitAxes(from) != withoutUnitAxes(to))
    return c.reshape(c[op.getOperand()], to);
  // Only axes of size 1 come and go, so what repeats still does.
  size_t axis = 0;
  for (int64_t &size : to) {
    if (size == 1)
      continue;
    while (from[axis] == 1)
      ++axis;
    size = shapeOf(compact)[axis++];
  }
  return c.reshape(compact, to);
}

Value lowerTranspose(Converter &c, stablehlo::TransposeOp op) {
  return c.permute(c.compact(op.getOperand()), op.getPermutation());
}

Value lowerBroadcast(Converter &c, stablehlo::BroadcastInDimOp op) {
  Value x = c.compact(op.getOperand());
  ArrayRef<int64_t> places = op.getBroadcastDimensions();
  Shape compact(shapeOf(op).size(), 1),
      order = llvm::to_vector<6>(llvm::seq<int64_t>(std::ssize(places)));
  for (auto [place, size] : llvm::zip_equal(places, shapeOf(x)))
    compact[place] = size;
  llvm::sort(order, [&](int64_t a, int64_t b) { return places[a] < places[b]; });
  return c.reshape(c.permute(x, order), compact);
}

Value lowerSlice(Converter &c, stablehlo::SliceOp op) {
  return c.slice(c[op.getOperand()], op.getStartIndices(), shapeOf(op), op.getStrides());
}

Refusal checkPad(stablehlo::PadOp op) {
  return scalarOf(op.getPaddingValue()) ? "" : "TTNN pads only with a constant";
}

Value lowerPad(Converter &c, stablehlo::PadOp op) {
  double fill = *scalarOf(op.getPaddingValue());
  if (productOf(shapeOf(op.getOperand())) == 0)
    return c.full(Shape(shapeOf(op).size(), 1), fill, storedTypeOf(op));
  Value x = c[op.getOperand()];
  for (auto [axis, gap] : llvm::enumerate(op.getInteriorPadding()))
    x = c.spread(x, int64_t(axis), gap, fill);
  return c.pad(x, op.getEdgePaddingLow(), op.getEdgePaddingHigh(), fill);
}

Value lowerConcatenate(Converter &c, stablehlo::ConcatenateOp op) {
  SmallVector<Value> parts;
  for (Value part : op.getInputs())
    if (productOf(shapeOf(part)) != 0)
      parts.push_back(c[part]);
  return c.concat(parts, int64_t(op.getDimension()));
}

Value lowerReverse(Converter &c, stablehlo::ReverseOp op) {
  return c.create<FlipOp>(shapeOf(op), storedTypeOf(op), c[op.getOperand()], op.getDimensions());
}

} // namespace

void addMovementLowerings(Lowerings &lowerings) {
  lowerings.add(lowerReshape);
  lowerings.add(lowerTranspose);
  lowerings.add(lowerBroadcast);
  lowerings.add(lowerSlice);
  lowerings.add(lowerPad, checkPad);
  lowerings.add(lowerConcatenate);
  lowerings.add(lowerReverse);
}

} // namespace faltung::ttnn
