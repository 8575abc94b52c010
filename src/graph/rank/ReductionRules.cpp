// Reductions and pooling.
#include "conv/Pooling.h"
#include "graph/rank/Along.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

Runs runsOf(const Parts &parts, Sizes axes) {
  Runs runs;
  for (const Part &part : parts)
    runs.add(part.size, llvm::is_contained(axes, part.axis));
  return runs;
}

void convertReduce(Limiter &limiter, ReduceOp op) {
  int64_t maxRank = limiter.limit.maxRank;
  Sizes axes = op.getDimensions();
  View view = limiter.densify(limiter.viewOf(op.getInputs().front()));
  Parts parts = limiter.partsOf(view), kept, reduced;
  for (const Part &part : parts)
    (llvm::is_contained(axes, part.axis) ? reduced : kept).push_back(part);
  if (std::ssize(runsOf(parts, axes).sizes) > maxRank) {
    parts = kept;
    parts.append(reduced);
  }
  Runs runs = runsOf(parts, axes);
  Shape working = shapeAround(runs.sizes, mergeLeading(view.home(), maxRank), maxRank);
  Shape places = *runOfEachAxis(runs.sizes, working), heldAxes, heldShape;
  for (auto [axis, run] : llvm::enumerate(places))
    if (run >= 0 && runs.isMarked[run])
      heldAxes.push_back(int64_t(axis));
    else
      heldShape.push_back(working[axis]);

  SmallVector<Value> operands;
  for (Value input : op.getInputs())
    operands.push_back(limiter.hold(limiter.viewOf(input), layoutOf(parts, view.shape), working));
  for (Value init : op.getInitValues())
    operands.push_back(limiter.plain(init));
  auto reduce = cast<ReduceOp>(limiter.copy(op, operands, heldShape));
  reduce.setDimensions(heldAxes);

  for (Part &part : kept)
    part.axis -= llvm::count_if(axes, [&](int64_t axis) { return axis < part.axis; });
  for (auto [result, holder] : llvm::zip_equal(op.getResults(), reduce.getResults()))
    limiter.bind(result, {Shape(shapeOf(result)), holder, layoutOf(kept, shapeOf(result))});
}

/// Pools one axis of `x`. A short window is a slice for each tap, which no layout objects to.
Value poolAxis(TensorBuilder &b, conv::Pooling pooling, Value x, int64_t axis, WindowAxis window) {
  constexpr int64_t maxTaps = 16;
  if (window.size > maxTaps || window.inputDilation != 1) {
    pooling.input = x;
    pooling.window.assign(shapeOf(x).size(), WindowAxis());
    pooling.window[axis] = window;
    return pooling.emit(b);
  }
  int64_t count = window.outputSize(shapeOf(x)[axis]);
  x = b.padAxis(x, axis, window.padLow, window.padHigh, pooling.init);
  Value total;
  for (int64_t tap : llvm::seq(window.size)) {
    Value part = b.sliceAxis(x, axis, tap * window.windowDilation, count, window.stride);
    total = total ? b.elementwise(nameOf(pooling.combiner), {total, part}) : part;
  }
  DenseElementsAttr start = splatOf(pooling.init);
  Type element = tensorTypeOf(x).getElementType();
  if (pooling.combiner == conv::Combiner::Sum ||
      (start && isa<IntegerType, FloatType>(element) &&
       start == splatOf(b.full(identityOf(b, nameOf(pooling.combiner), element), {}, element))))
    return total;
  return b.elementwise(nameOf(pooling.combiner),
                       {total, b.broadcast(pooling.init, shapeOf(total), {})});
}

/// The axes that are axes of the holder, its batch aside, are pooled at once, and then the others.
bool convertPooling(Limiter &limiter, ReduceWindowOp op) {
  std::optional<conv::Pooling> pooling = conv::Pooling::of(op);
  if (!pooling)
    return false;
  TensorBuilder &b = limiter.b;
  View view = limiter.densify(limiter.viewOf(pooling->input));
  Parts parts = limiter.partsOf(view);
  Shape home = mergeLeading(view.home(), limiter.limit.maxRank), boundaries = boundariesOf(home);
  conv::Pooling inner = *pooling;
  inner.window.assign(home.size(), WindowAxis());
  Shape others;
  for (int64_t axis : llvm::seq<int64_t>(view.shape.size())) {
    if (pooling->skips(axis))
      continue;
    size_t place = placeOf(parts, axis), held = 1;
    while (held < home.size() &&
           (boundaries[held] != countBefore(parts, place) || home[held] != view.shape[axis]))
      ++held;
    if (countParts(parts, axis) == 1 && held < home.size())
      inner.window[held] = pooling->window[axis];
    else
      others.push_back(axis);
  }
  if (!others.empty() && limiter.fits(op) && view.layout == rowMajor(view.shape))
    return false;
  for (Part &part : parts)
    if (!pooling->skips(part.axis) && !llvm::is_contained(others, part.axis))
      part.size = view.shape[part.axis] = shapeOf(op.getResult(0))[part.axis];

  Type element = tensorTypeOf(op.getResult(0)).getElementType();
  Type type =
      pooling->combiner == conv::Combiner::Sum && !others.empty() ? widened(element) : element;
  inner.input = b.convert(b.reshape(view.holder, home), type);
  inner.init = pooling->combiner == conv::Combiner::Sum
                   ? b.zeros({}, type)
                   : b.convert(limiter.plain(pooling->init), type);
  bool slides =
      llvm::any_of(inner.window, [](const WindowAxis &axis) { return axis != WindowAxis(); });
  view.holder = slides || others.empty() ? inner.emit(b) : inner.input;
  view.layout = layoutOf(parts, view.shape);
  for (int64_t axis : others) {
    Along along(limiter, view, axis, /*mayShare=*/false, op.getResult(0));
    view = along.finish(poolAxis(b, inner, along.read(), along.heldAxis, pooling->window[axis]));
  }
  view.holder = b.convert(view.holder, element);
  limiter.bind(op.getResult(0), view);
  return true;
}

} // namespace

bool convertReduction(Limiter &limiter, Operation *op) {
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    convertReduce(limiter, reduce);
    return true;
  }
  auto window = dyn_cast<ReduceWindowOp>(op);
  return window && convertPooling(limiter, window);
}

} // namespace faltung::graph::rank
