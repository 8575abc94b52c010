#include "conv/Rewrites.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {

bool hasStackableTaps(const Layer &layer) {
  constexpr int64_t maxPositions = 1 << 20;
  return layer.spatialRank() > 0 && layer.windowSize(0) > 1 &&
         layer.window.front().inputDilation == 1 && layer.featureGroups == 1 &&
         layer.batchGroups == 1 &&
         productOf({layer.outputSize(0), layer.windowSize(0)}) <= maxPositions;
}

/// One lookup fetches all taps. Rockchip's compiler would turn the convolution of a concatenation
/// back into a sum.
static Value stackTaps(TensorBuilder &b, const Layer &layer) {
  const WindowAxis &outer = layer.window.front();
  int64_t frames = layer.outputSize(0), depth = layer.windowSize(0), length = layer.inputSize(0);
  std::vector<int64_t> positions;
  for (int64_t frame : llvm::seq(frames))
    for (int64_t tap : llvm::seq(depth)) {
      int64_t step = outer.reversed ? depth - 1 - tap : tap;
      int64_t position = frame * outer.stride + step * outer.windowDilation - outer.padLow;
      // One frame of zeros after the others stands for all padding.
      positions.push_back(position >= 0 && position < length ? position : length);
    }
  Tensor padded = b.padAxis(layer.lhs, 1, 0, llvm::is_contained(positions, length) ? 1 : 0);
  Tensor taps = b.moveAxis(take(padded, 1, positions, {frames, depth}), 1, 0);

  Layer inner = layer.withoutOuterAxis();
  int64_t rank = inner.spatialRank(), batch = padded.size(0);
  int64_t channels = depth * padded.shape().back();
  taps = b.reshapeAxes(b.moveAxis(taps, 2, rank + 2), rank + 2, 2, {channels});
  inner.lhs = b.reshapeAxes(taps, 0, 2, {frames * batch});
  inner.rhs = b.reshapeAxes(b.moveAxis(layer.rhs, 0, rank), rank, 2, {channels});
  return b.moveAxis(b.reshapeAxes(inner.emit(b), 0, 1, {frames, batch}), 0, 1);
}

Rewrite stackOuterTaps() {
  return {.flag = "stack-outer-taps",
          .summary = "Folds the outer spatial axis into the batch, and its taps into the channels",
          .needsChannelsLast = true,
          .apply = stackTaps};
}

} // namespace faltung::conv
