// The ops that work along some axes and leave the others alone. They go one axis at a time.
#include "graph/Lookups.h"
#include "graph/rank/Along.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

bool convert(Limiter &limiter, SliceOp op) {
  View view = limiter.viewOf(op.getOperand());
  for (int64_t axis : shorterAxes(op, op.getOperand())) {
    int64_t size = shapeOf(op)[axis], step = size == 1 ? 1 : op.getStrides()[axis];
    Along along(limiter, view, axis, /*mayShare=*/step == 1);
    view = along.finish(limiter.b.sliceAxis(along.read(), along.heldAxis,
                                            op.getStartIndices()[axis] * along.scale,
                                            size * along.scale, step));
  }
  limiter.bind(op, view);
  return true;
}

bool convert(Limiter &limiter, PadOp op) {
  View view = limiter.viewOf(op.getOperand());
  Value fill = limiter.plain(op.getPaddingValue());
  PadOp previous;
  for (auto [axis, low, high, gap] :
       llvm::enumerate(op.getEdgePaddingLow(), op.getEdgePaddingHigh(), op.getInteriorPadding())) {
    if (low == 0 && high == 0 && gap == 0)
      continue;
    Along along(limiter, view, int64_t(axis), /*mayShare=*/gap == 0, op);
    Value x = along.read();
    Shape lows(shapeOf(x).size(), 0), highs = lows, gaps = lows;
    // One op serves the axes of a frame.
    if (int64_t held = along.heldAxis;
        previous && x == previous && previous.getEdgePaddingLow()[0] == 0 &&
        previous.getEdgePaddingHigh()[0] == 0 && previous.getEdgePaddingLow()[held] == 0 &&
        previous.getEdgePaddingHigh()[held] == 0 && previous.getInteriorPadding()[held] == 0) {
      x = previous.getOperand();
      lows = Shape(previous.getEdgePaddingLow());
      highs = Shape(previous.getEdgePaddingHigh());
      gaps = Shape(previous.getInteriorPadding());
    }
    lows[along.heldAxis] = low * along.scale;
    highs[along.heldAxis] = high * along.scale;
    gaps[along.heldAxis] = gap;
    Value padded = limiter.b.pad(x, lows, highs, gaps, fill);
    previous = padded.getDefiningOp<PadOp>();
    view = along.finish(padded);
  }
  limiter.bind(op, view);
  return true;
}

bool convert(Limiter &limiter, ReverseOp op) {
  View view = limiter.viewOf(op.getOperand());
  for (int64_t axis : op.getDimensions()) {
    if (view.shape[axis] == 1)
      continue;
    Along along(limiter, view, axis, /*mayShare=*/false);
    view = along.finish(limiter.b.reverse(along.read(), along.heldAxis));
  }
  limiter.bind(op, view);
  return true;
}

/// The operand whose layout the others take.
View mainViewOf(Limiter &limiter, ValueRange operands) {
  auto importanceOf = [&](Value x) {
    View view = limiter.viewOf(x);
    return std::pair(!view.isWeight, productOf(view.home()));
  };
  return limiter.viewOf(*llvm::max_element(
      operands, [&](Value one, Value other) { return importanceOf(one) < importanceOf(other); }));
}

SmallVector<Value> readAll(Limiter &limiter, Along &along, ValueRange operands) {
  return llvm::map_to_vector(operands, [&](Value x) { return along.read(limiter.viewOf(x)); });
}

bool convert(Limiter &limiter, ConcatenateOp op) {
  Along along(limiter, mainViewOf(limiter, op.getInputs()), int64_t(op.getDimension()),
              /*mayShare=*/true, op);
  SmallVector<Value> parts = readAll(limiter, along, op.getInputs());
  limiter.bind(op, along.finish(limiter.b.concatenate(parts, along.heldAxis)));
  return true;
}

bool convert(Limiter &limiter, GatherOp op) {
  std::optional<Take> take = Take::of(op);
  if (!take)
    return false;
  Along along(limiter, limiter.viewOf(op.getOperand()), take->axis, /*mayShare=*/false);
  Value indices = limiter.plain(op.getStartIndices(), {productOf(shapeOf(op.getStartIndices()))});
  View view = along.finish(takeInPlace(limiter.b, along.read(), along.heldAxis, indices));
  view.shape = Shape(shapeOf(op));
  Parts parts;
  for (Part part : along.parts)
    if (part.axis != take->axis)
      parts.push_back({take->places[part.axis], part.size, part.stride});
    else
      for (int64_t axis : take->indexAxes)
        parts.push_back({axis, view.shape[axis]});
  view.layout = layoutOf(parts, view.shape);
  limiter.bind(op, view);
  return true;
}

/// The starts of a dynamic slice of `holder`, along one axis.
SmallVector<Value> startsOf(Limiter &limiter, const Along &along, Value holder, Value start) {
  SmallVector<Value> starts(shapeOf(holder).size(),
                            limiter.b.zeros({}, tensorTypeOf(start).getElementType()));
  starts[along.heldAxis] = limiter.plain(start);
  return starts;
}

bool convert(Limiter &limiter, DynamicSliceOp op) {
  Shape axes = shorterAxes(op, op.getOperand());
  if (axes.size() != 1)
    return false;
  Along along(limiter, limiter.viewOf(op.getOperand()), axes[0], /*mayShare=*/false);
  Value x = along.read();
  Shape sizes(shapeOf(x));
  sizes[along.heldAxis] = shapeOf(op)[axes[0]];
  SmallVector<Value> starts = startsOf(limiter, along, x, op.getStartIndices()[axes[0]]);
  limiter.bind(op, along.finish(limiter.b.dynamicSlice(x, starts, sizes)));
  return true;
}

bool convert(Limiter &limiter, DynamicUpdateSliceOp op) {
  Shape axes = shorterAxes(op.getUpdate(), op);
  if (axes.empty())
    limiter.bind(op, limiter.viewOf(op.getUpdate()));
  if (axes.size() != 1)
    return axes.empty();
  Along along(limiter, limiter.viewOf(op.getOperand()), axes[0], /*mayShare=*/false);
  Value x = along.read(), update = along.read(limiter.viewOf(op.getUpdate()));
  SmallVector<Value> starts = startsOf(limiter, along, x, op.getStartIndices()[axes[0]]);
  limiter.bind(op, along.finish(limiter.b.dynamicUpdateSlice(x, update, starts)));
  return true;
}

bool convert(Limiter &limiter, SortOp op) {
  int64_t rank = std::ssize(shapeOf(op.getResult(0)));
  Along along(limiter, mainViewOf(limiter, op.getInputs()),
              (int64_t(op.getDimension()) + rank) % rank, /*mayShare=*/false);
  SmallVector<Value> operands = readAll(limiter, along, op.getInputs());
  auto sort = cast<SortOp>(limiter.copy(op, operands, shapeOf(operands.front())));
  sort.setDimension(along.heldAxis);
  for (auto [result, holder] : llvm::zip_equal(op.getResults(), sort.getResults()))
    limiter.bind(result, along.finish(holder));
  return true;
}

/// For an op on the last axis, which it may add or take away.
bool convertRows(Limiter &limiter, Operation *op) {
  if (limiter.fits(op))
    return false;
  Sizes from = shapeOf(op->getOperand(0)), to = shapeOf(op->getResult(0));
  size_t outer = std::max(from.size(), to.size()) - 1;
  auto asRows = [&](Sizes shape) {
    Shape rows{productOf(shape.take_front(outer))};
    llvm::append_range(rows, shape.drop_front(outer));
    return rows;
  };
  Operation *copy = limiter.copy(op, limiter.plain(op->getOperand(0), asRows(from)), asRows(to));
  for (auto [result, holder] : llvm::zip_equal(op->getResults(), copy->getResults()))
    limiter.bind(result, limiter.rowMajorView(result, holder));
  return true;
}

} // namespace

bool convertAxisOp(Limiter &limiter, Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<SliceOp, PadOp, ReverseOp, ConcatenateOp, GatherOp, DynamicSliceOp,
            DynamicUpdateSliceOp, SortOp>([&](auto typed) { return convert(limiter, typed); })
      .Case<chlo::TopKOp, BitcastConvertOp>([&](auto) { return convertRows(limiter, op); })
      .Default(false);
}

} // namespace faltung::graph::rank
