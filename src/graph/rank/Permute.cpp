// Any order of any number of factors, by ops of low rank.
#include "graph/Lookups.h"
#include "graph/rank/View.h"
#include "stablehlo/building/Arrays.h"
#include "support/SortStably.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

Shape sizesOf(const Layout &layout) {
  return llvm::map_to_vector<6>(layout, [](const Factor &factor) { return factor.size; });
}

/// One transpose whose result has `shape`, if no axis of that straddles two factors.
Value transposeTo(TensorBuilder &b, Value x, const Layout &order, Sizes shape) {
  std::optional<Shape> runs = runOfEachAxis(sizesOf(order), shape);
  if (!runs)
    return {};
  // An axis of size 1 stays with the one before it.
  Shape strides, sources = axesBetween(0, std::ssize(shape));
  for (int64_t run : *runs)
    strides.push_back(run >= 0 ? order[run].stride : strides.empty() ? unbounded : strides.back());
  sortStably(sources, [&](int64_t one, int64_t other) { return strides[one] > strides[other]; });
  return b.transpose(b.reshape(x, applyPermutation(shape, sources)),
                     invertPermutationVector(sources));
}

/// One transpose of `x` as it is, if each of its axes moves as a whole.
Value transposeAxes(TensorBuilder &b, Value x, const Layout &order) {
  Sizes shape = shapeOf(x);
  std::optional<Parts> parts = partsOf(order, shape);
  if (!parts || parts->size() + llvm::count(shape, 1) != shape.size())
    return {};
  Shape axes;
  auto addUnitAxesFrom = [&](int64_t axis) {
    for (; axis < std::ssize(shape) && shape[axis] == 1; ++axis)
      axes.push_back(axis);
  };
  addUnitAxesFrom(0);
  for (const Part &part : *parts) {
    axes.push_back(part.axis);
    addUnitAxesFrom(part.axis + 1);
  }
  return b.transpose(x, axes);
}

/// For each run of `unit` elements that `order` gives, its position among those of the source.
std::vector<int64_t> positionsOf(ArrayRef<Factor> order, int64_t unit) {
  std::vector<int64_t> positions{0};
  for (Factor factor : order) {
    if (factor.stride < unit)
      factor = {factor.size * factor.stride / unit, unit};
    std::vector<int64_t> outer = std::exchange(positions, {});
    for (int64_t start : outer)
      for (int64_t step : llvm::seq(factor.size))
        positions.push_back(start + step * factor.stride / unit);
  }
  return positions;
}

/// Null unless the last two axes of `shape` stay as they are.
Value gatherFrames(TensorBuilder &b, Value x, const Layout &order, Sizes shape) {
  constexpr int64_t maxFrames = 1 << 16;
  if (shape.size() != 4 || order.back().stride != 1)
    return {};
  int64_t frame = shape[2] * shape[3], run = order.back().size, count = productOf(shape);
  if (frame == 1 || run % frame != 0 || count / frame > maxFrames)
    return {};
  if (order.front() == Factor{shape[0], count / shape[0]})
    return takeInPlace(b, b.reshape(x, shape), 1, positionsOf(ArrayRef(order).drop_front(), frame));
  if (shape[0] == 1)
    return takeInPlace(b, b.reshape(x, shape), 1, positionsOf(order, frame));
  return takeInPlace(b, b.reshape(x, {count / run, run / frame, shape[2], shape[3]}), 0,
                     positionsOf(order, run));
}

/// Leaves the order among the channels of `x` to the filters that make them, if that can be done.
void foldChannelOrder(Mover &mover, Value &x, Layout &order) {
  Sizes shape = shapeOf(x);
  std::optional<Parts> parts = shape.size() > 2 ? partsOf(order, shape) : std::nullopt;
  if (!parts)
    return;
  Layout channels;
  int64_t stride = shape[1];
  for (Part &part : *parts)
    if (part.axis == 1) {
      channels.push_back({part.size, part.stride});
      part.stride = stride /= part.size;
    }
  if (joined(channels).size() < 2)
    return;
  if (Value reordered = reorderChannels(mover, x, channels)) {
    x = reordered;
    order = layoutOf(*parts, shape);
  }
}

/// Puts the innermost factor that is not yet in its place there.
void placeOneFactor(TensorBuilder &b, Value &x, Layout &order) {
  bool isLastInPlace = order.back().stride == 1;
  Factor &moved = order[order.size() - 1 - int(isLastInPlace)];
  int64_t settled = isLastInPlace ? order.back().size : 1, passed = moved.stride / settled;
  int64_t outer = productOf(shapeOf(x)) / (moved.size * moved.stride);
  x = b.transpose(b.reshape(x, {outer, moved.size, passed, settled}), {0, 2, 1, 3});
  for (Factor &factor : order)
    if (factor.stride >= settled && factor.stride < moved.stride)
      factor.stride *= moved.size;
  moved.stride = settled;
  order = joined(order);
}

} // namespace

Value permute(Mover &mover, Value x, Layout order, const Destination &destination) {
  TensorBuilder &b = mover.b;
  auto fits = [&](size_t rank) { return int64_t(rank) <= mover.limit.maxRank; };
  order = joined(order);
  foldChannelOrder(mover, x, order);
  while (order.size() > 1) {
    Value y = destination.gathersFrames ? gatherFrames(b, x, order, destination.shape) : Value();
    if (!y && fits(destination.shape.size()))
      y = transposeTo(b, x, order, destination.shape);
    if (!y && fits(shapeOf(x).size()))
      y = transposeAxes(b, x, order);
    if (!y && fits(order.size()))
      y = transposeTo(b, x, order, sizesOf(order));
    if (y)
      return y;
    placeOneFactor(b, x, order);
  }
  return x;
}

} // namespace faltung::graph::rank
