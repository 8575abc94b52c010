// The ops that move data. Rockchip's compiler fails on a Pad of the batch, and leaves a strided
// Slice and an Expand of it to the host, so frames move by Concat and Gather.
#include "onnx/export/Converter.h"
#include "stablehlo/building/Arrays.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

bool holdsFrames(Converter &c, Edge *x) {
  constexpr int64_t maxFrames = 1 << 16;
  return c.options.maxRank && x->rank() == 4 && x->shape[0] <= maxFrames;
}

/// `sizes` positions along each axis, from `starts` on. Steps may be negative.
Edge *slice(Converter &c, Edge *x, Sizes starts, Sizes sizes, Sizes steps) {
  Shape axes, firsts, ends, strides;
  for (auto [axis, start, size, step] : llvm::enumerate(starts, sizes, steps)) {
    if (size == x->shape[axis] && (step == 1 || size == 1))
      continue;
    if (axis == 0 && step != 1 && holdsFrames(c, x)) {
      auto positionOf = [&](int64_t i) { return start + i * step; };
      x = c.take(x, 0, llvm::map_to_vector(llvm::seq(size), positionOf));
      continue;
    }
    axes.push_back(int64_t(axis));
    firsts.push_back(start);
    ends.push_back(step < 0 ? -size - 1 : start + (size - 1) * step + 1);
    strides.push_back(step);
  }
  if (axes.empty())
    return x;
  return c.emit("Slice",
                {x, c.integers(firsts), c.integers(ends), c.integers(axes), c.integers(strides)},
                sizes);
}

Edge *concatenate(Converter &c, const Edges &parts, int64_t axis) {
  Shape shape = parts.front()->shape;
  for (Edge *part : llvm::drop_begin(parts))
    shape[axis] += part->shape[axis];
  return c.emit("Concat", parts, shape, {{"axis", axis}});
}

/// Amounts are not negative.
Edge *pad(Converter &c, Edge *x, Value fill, Shape low, Shape high) {
  std::optional<Number> number = scalarOf(fill);
  if (number && holdsFrames(c, x) && low[0] + high[0] > 0 && low[0] + high[0] <= x->shape[0] + 16) {
    Edges parts;
    auto addFrames = [&](int64_t &count) {
      Shape shape = x->shape;
      if (shape[0] = std::exchange(count, 0); shape[0] > 0)
        parts.push_back(c.full(*number, x->element, shape));
    };
    addFrames(low[0]);
    parts.push_back(x);
    addFrames(high[0]);
    x = concatenate(c, parts, 0);
  }
  Shape shape = x->shape;
  for (auto [size, before, after] : llvm::zip_equal(shape, low, high))
    size += before + after;
  if (shape == x->shape)
    return x;
  low.append(high);
  return c.cast(c.emit("Pad", {c.widen(x), c.integers(low), c.widen(c[fill])}, shape), x->element);
}

Edge *write(Converter &c, PadOp op) {
  Edge *x = c[op.getOperand()];
  Shape low(op.getEdgePaddingLow()), high(op.getEdgePaddingHigh()), none(x->rank(), 0);
  // Each gap, and each axis that is cropped, looks its positions up. One more holds the fill.
  for (auto [axis, gap] : llvm::enumerate(op.getInteriorPadding())) {
    if (gap == 0 && low[axis] >= 0 && high[axis] >= 0)
      continue;
    int64_t length = x->shape[axis];
    std::vector<int64_t> positions;
    for (int64_t place : llvm::seq(-low[axis], shapeOf(op)[axis] - low[axis]))
      positions.push_back(place >= 0 && place % (gap + 1) == 0 ? std::min(place / (gap + 1), length)
                                                               : length);
    Shape one = none;
    one[axis] = 1;
    x = c.take(pad(c, x, op.getPaddingValue(), none, one), int64_t(axis), positions);
    low[axis] = high[axis] = 0;
  }
  return pad(c, x, op.getPaddingValue(), low, high);
}

Edge *write(Converter &c, SliceOp op) {
  return slice(c, c[op.getOperand()], op.getStartIndices(), shapeOf(op), op.getStrides());
}

Edge *write(Converter &c, ReverseOp op) {
  Sizes shape = shapeOf(op);
  Shape starts(shape.size(), 0), steps(shape.size(), 1);
  for (int64_t axis : op.getDimensions()) {
    starts[axis] = shape[axis] - 1;
    steps[axis] = -1;
  }
  return slice(c, c[op.getOperand()], starts, shape, steps);
}

Edge *write(Converter &c, ConcatenateOp op) {
  return concatenate(c, llvm::map_to_vector<4>(op.getInputs(), [&](Value x) { return c[x]; }),
                     int64_t(op.getDimension()));
}

Edge *write(Converter &c, TransposeOp op) {
  return c.transpose(c[op.getOperand()], op.getPermutation());
}

Edge *write(Converter &c, ReshapeOp op) { return c[op.getOperand()]; }

/// Null unless one run of frames is repeated.
Edge *repeatFrames(Converter &c, Edge *x, const Runs &runs) {
  int64_t run = llvm::find(runs.isMarked, true) - runs.isMarked.begin();
  int64_t outer = productOf(Sizes(runs.sizes).take_front(run));
  if (!holdsFrames(c, x) || x->known || llvm::count(runs.isMarked, true) != 1 ||
      x->shape[0] % outer != 0 || x->shape[2] * x->shape[3] == 1 || runs.sizes[run] > 1024)
    return nullptr;
  int64_t inner = x->shape[0] / outer, repeats = runs.sizes[run];
  auto sourceOf = [&](int64_t i) { return i / (repeats * inner) * inner + i % inner; };
  return c.take(x, 0, llvm::map_to_vector(llvm::seq(x->shape[0] * repeats), sourceOf));
}

Edge *write(Converter &c, BroadcastInDimOp op) {
  Sizes places = op.getBroadcastDimensions();
  if (llvm::is_sorted(places))
    if (Edge *frames = repeatFrames(c, c.any(op.getOperand()), Spread::of(op).runs))
      return frames;
  Shape order = axesBetween(0, std::ssize(places)), sizes(shapeOf(op).size(), 1);
  llvm::sort(order, [&](int64_t one, int64_t other) { return places[one] < places[other]; });
  for (auto [place, size] : llvm::zip_equal(places, shapeOf(op.getOperand())))
    sizes[place] = size;
  return c.expand(c.reshape(c.transpose(c[op.getOperand()], order), sizes), shapeOf(op));
}

} // namespace

Edge *writeMovement(Converter &c, Operation *op) {
  return llvm::TypeSwitch<Operation *, Edge *>(op)
      .Case<PadOp, SliceOp, ReverseOp, ConcatenateOp, TransposeOp, ReshapeOp, BroadcastInDimOp>(
          [&](auto typed) { return write(c, typed); })
      .Default(nullptr);
}

} // namespace faltung::onnx::writing
