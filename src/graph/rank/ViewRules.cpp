// The ops that only change a view, and those that start one.
#include "graph/rank/Limiter.h"
#include "stablehlo/building/Arrays.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

/// Whether two layouts agree in what is not spread.
bool haveSameHolder(Layout one, Layout other) {
  for (Layout *layout : {&one, &other})
    llvm::erase_if(*layout, [](const Factor &factor) { return factor.isSpread; });
  return joined(one) == joined(other);
}

/// A new axis goes where the wish has it, or else after the axis before it.
View broadcastView(Limiter &limiter, View view, Sizes places, Value result) {
  Parts parts = limiter.partsOf(view);
  view.shape = Shape(shapeOf(result));
  for (Part &part : parts)
    part.axis = places[part.axis];
  Shape added;
  size_t next = 0;
  for (auto [axis, size] : llvm::enumerate(view.shape)) {
    if (size > 1 && countParts(parts, int64_t(axis)) == 0) {
      parts.insert(parts.begin() + next, {int64_t(axis), size, 1, /*isSpread=*/true});
      added.push_back(int64_t(axis));
    }
    for (auto [place, part] : llvm::enumerate(parts))
      if (part.axis == int64_t(axis))
        next = place + 1;
  }
  view.layout = layoutOf(parts, view.shape);

  const Wish *wish = limiter.wishFor(result);
  if (std::optional<Parts> wished = wish ? partsOf(wish->order, view.shape) : std::nullopt) {
    for (Part &part : *wished)
      part.isSpread = llvm::is_contained(added, part.axis);
    if (Layout layout = layoutOf(*wished, view.shape); haveSameHolder(layout, view.layout))
      view.layout = layout;
  }
  return view;
}

/// A reshape that merges a repeat into an axis ends an upsampling, which is to stay one op.
View reshapeView(Limiter &limiter, View view, Sizes shape) {
  view.shape = Shape(shape);
  std::optional<Parts> parts = partsOf(view.layout, shape);
  bool repeats = !parts || llvm::any_of(*parts, [&](const Part &one) {
    return llvm::any_of(*parts, [&](const Part &other) {
      return one.axis == other.axis && one.isSpread != other.isSpread;
    });
  });
  return repeats && !view.isWeight ? limiter.densify(view) : view;
}

View constantView(Limiter &limiter, ConstantOp op, DenseElementsAttr value) {
  Shape shape(shapeOf(op)), home = mergeLeading(shape, limiter.limit.maxRank);
  if (value.isSplat())
    return {shape, limiter.b.constant(splatOf(op)), rowMajor(shape, /*isSpread=*/true)};
  return limiter.rowMajorView(op, limiter.b.constant(value.reshape(value.getType().clone(home))));
}

} // namespace

bool convertViewOp(Limiter &limiter, Operation *op) {
  Value result = op->getResult(0);
  Sizes shape = shapeOf(result);
  auto operand = [&] { return limiter.viewOf(op->getOperand(0)); };
  View view;
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    view = broadcastView(limiter, operand(), invertPermutationVector(transpose.getPermutation()),
                         result);
  } else if (auto broadcast = dyn_cast<BroadcastInDimOp>(op)) {
    view = broadcastView(limiter, operand(), broadcast.getBroadcastDimensions(), result);
  } else if (auto leading = dyn_cast<BroadcastOp>(op)) {
    view = broadcastView(limiter, operand(),
                         axesBetween(std::ssize(leading.getBroadcastSizes()), std::ssize(shape)),
                         result);
  } else if (isa<ReshapeOp>(op)) {
    view = reshapeView(limiter, operand(), shape);
  } else if (auto iota = dyn_cast<IotaOp>(op)) {
    auto axis = int64_t(iota.getIotaDimension());
    Shape line{shape[axis]};
    Value holder = limiter.b.iota(line, tensorTypeOf(result).getElementType(), 0);
    view = broadcastView(limiter, {line, holder, rowMajor(line)}, axis, result);
  } else if (auto constant = dyn_cast<ConstantOp>(op)) {
    auto value = dyn_cast<DenseElementsAttr>(constant.getValue());
    if (!value || value.getType() != result.getType())
      return false;
    view = constantView(limiter, constant, value);
  } else {
    return false;
  }
  limiter.bind(result, view);
  return true;
}

} // namespace faltung::graph::rank
