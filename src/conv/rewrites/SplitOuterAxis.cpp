#include "conv/Rewrites.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {

/// What one tap along the outer axis adds to the result, or null if it meets padding alone. The
/// frames that it reads become the batch of one convolution. There and in what this gives,
/// they are the axis `framesAxis` of the first two.
static Value emitTap(TensorBuilder &b, const Layer &layer, int64_t tap, Type sumType,
                     int64_t framesAxis) {
  const WindowAxis &outer = layer.window.front();
  int64_t frames = layer.outputSize(0), offset = tap * outer.windowDilation - outer.padLow;
  int64_t first = std::max<int64_t>(llvm::divideCeilSigned(-offset, outer.stride), 0);
  int64_t end = std::min(llvm::divideCeilSigned(layer.inputSize(0) - offset, outer.stride), frames);
  if (first >= end)
    return {};

  Layer inner = layer.withoutOuterAxis();
  inner.elementType = sumType;

  int64_t count = end - first, batch = shapeOf(layer.lhs).front();
  Value x = b.sliceAxis(layer.lhs, 1, first * outer.stride + offset, count, outer.stride);
  inner.lhs = b.reshapeAxes(b.moveAxis(x, 1, framesAxis), 0, 2, {batch * count});
  int64_t plane = outer.reversed ? layer.windowSize(0) - 1 - tap : tap;
  inner.rhs = b.reshapeAxes(b.sliceAxis(layer.rhs, 0, plane, 1), 0, 1, {});

  Shape sizes(2, batch / layer.batchGroups);
  sizes[framesAxis] = count;
  return b.padAxis(b.reshapeAxes(inner.emit(b), 0, 1, sizes), framesAxis, first, frames - end);
}

static Value sumOverOuterTaps(TensorBuilder &b, const Layer &layer, int64_t framesAxis) {
  int64_t depth = layer.windowSize(0);
  Type sumType = depth == 1 ? layer.elementType : layer.partialSumType();
  Value sum;
  for (int64_t tap : llvm::seq(depth))
    if (Value part = emitTap(b, layer, tap, sumType, framesAxis))
      sum = sum ? b.add(sum, part) : part;
  return sum ? b.moveAxis(b.convert(sum, layer.elementType), framesAxis, 1)
             : b.zeros(layer.resultShape(), layer.elementType);
}

Rewrite splitOuterAxis() {
  return {.flag = "split-outer-axis",
          .summary = "Folds the outer spatial axis into the batch, and sums over its taps",
          .obstacles = Features::InputDilation,
          .needsChannelsLast = true,
          .apply = [](TensorBuilder &b, const Layer &layer) {
            return sumOverOuterTaps(b, layer, /*framesAxis=*/1);
          }};
}

Rewrite framesToBatch() {
  return {.flag = "frames-to-batch",
          .summary = "Splits an undilated outer axis, with its frames outermost in the batch",
          .obstacles = Features::BatchGroups,
          .needsChannelsLast = true,
          .apply = [](TensorBuilder &b, const Layer &layer) {
            return sumOverOuterTaps(b, layer, /*framesAxis=*/0);
          }};
}

} // namespace faltung::conv
