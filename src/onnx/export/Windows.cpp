// Pooling, cumulative sums, and any other reduce_window.
#include "onnx/export/Converter.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

using conv::Combiner;

Edge *writeCumulativeSum(Converter &c, const conv::Pooling &pooling) {
  Sizes shape = shapeOf(pooling.input);
  Shape axes = axesBetween(0, std::ssize(shape));
  llvm::erase_if(axes, [&](int64_t axis) { return pooling.skips(axis); });
  Type element = elementOf(pooling.input);
  if (pooling.combiner != Combiner::Sum || axes.size() != 1 || element.isInteger(1))
    return nullptr;
  int64_t length = shape[axes[0]];
  bool isReversed = pooling.window[axes[0]] == WindowAxis{.size = length, .padHigh = length - 1};
  if (!isReversed && pooling.window[axes[0]] != WindowAxis{.size = length, .padLow = length - 1})
    return nullptr;
  Edge *x = c.cast(c[pooling.input], carrierOf(widened(element)));
  return c.emit("CumSum", {x, c.full(axes[0], c.b.builder.getI64Type())}, shape,
                {{"reverse", int64_t{isReversed}}});
}

/// Whether every window has an element of the operand, and starts and ends as ONNX's do.
bool suitsPool(const WindowAxis &axis, Combiner combiner) {
  bool isPadded = axis.padLow != 0 || axis.padHigh != 0;
  return axis.inputDilation == 1 && std::min(axis.padLow, axis.padHigh) >= 0 &&
         std::max(axis.padLow, axis.padHigh) < axis.size &&
         (axis.windowDilation == 1 || (combiner != Combiner::Sum && !isPadded));
}

Edge *writePool(Converter &c, const conv::Pooling &pooling, Sizes shape) {
  Type element = elementOf(pooling.input);
  bool isSum = pooling.combiner == Combiner::Sum;
  if (shape.size() < 3 || shape.size() > 5 || !pooling.skips(0) || !pooling.skips(1) ||
      !isa<FloatType>(element) || element.isF64() || !isIdentity(pooling.init, pooling.combiner) ||
      (c.options.isStrict && !isSum))
    return nullptr;
  Shape sizes, strides, dilations, pads, ends;
  for (const WindowAxis &axis : llvm::drop_begin(pooling.window, 2)) {
    if (!suitsPool(axis, pooling.combiner))
      return nullptr;
    sizes.push_back(axis.size);
    strides.push_back(axis.stride);
    dilations.push_back(axis.windowDilation);
    pads.push_back(axis.padLow);
    ends.push_back(axis.padHigh);
  }
  pads.append(ends);
  Attributes attributes{{"kernel_shape", sizes}, {"strides", strides}, {"pads", pads}};
  Edge *x = c.widen(c[pooling.input]);
  if (isSum) {
    attributes.emplace_back("count_include_pad", int64_t{1});
    x = c.cast(x, widened(element));
    return c.apply("Mul", {c.emit("AveragePool", {x}, shape, attributes), productOf(sizes)});
  }
  attributes.emplace_back("dilations", dilations);
  auto turned = [&](Edge *y) {
    return pooling.combiner == Combiner::Min ? c.apply("Neg", {y}) : y;
  };
  return turned(c.emit("MaxPool", {turned(x)}, shape, attributes));
}

} // namespace

Edges writeWindow(Converter &c, Operation *op) {
  auto window = dyn_cast<ReduceWindowOp>(op);
  if (!window)
    return {};
  Type element = elementOf(op->getResult(0));
  if (std::optional<conv::Pooling> pooling = conv::Pooling::of(window);
      pooling && elementOf(pooling->input) == element) {
    Edge *result = writeCumulativeSum(c, *pooling);
    if (!result)
      result = writePool(c, *pooling, shapeOf(op->getResult(0)));
    if (result)
      return {c.cast(result, element)};
    // Each step would round.
    if (pooling->combiner == Combiner::Sum && widened(element) != element) {
      pooling->input = c.b.convert(pooling->input, widened(element));
      pooling->init = c.b.zeros({}, widened(element));
      return {c.cast(c[pooling->emit(c.b)], element)};
    }
  }
  requireElementwise(window.getBody());
  return llvm::map_to_vector<4>(graph::slide(c.b, window), [&](Value x) { return c[x]; });
}

} // namespace faltung::onnx::writing
