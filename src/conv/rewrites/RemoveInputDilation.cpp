#include "conv/Rewrites.h"

#include <numeric>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {

/// The outputs `phase`, `phase + period`, ... of an axis, `count` in all. Their windows lie alike
/// on the holes of the input, so the same evenly spaced taps meet its elements.
static Value emitPhase(TensorBuilder &b, Layer layer, int64_t axis, int64_t phase, int64_t count) {
  const WindowAxis whole = layer.window[axis];
  int64_t gap = whole.inputDilation, size = layer.windowSize(axis);
  int64_t tapStep = gap / std::gcd(whole.windowDilation, gap);
  auto positionOf = [&](int64_t tap) {
    return phase * whole.stride + tap * whole.windowDilation - whole.padLow;
  };

  int64_t firstTap = 0;
  while (firstTap < size && positionOf(firstTap) % gap != 0)
    ++firstTap;
  if (firstTap == size) {
    Shape shape = layer.resultShape();
    shape[axis + 1] = count;
    return b.zeros(shape, layer.elementType);
  }

  WindowAxis &part = layer.window[axis];
  part.size = llvm::divideCeilSigned(size - firstTap, tapStep);
  part.inputDilation = 1;
  part.stride = whole.stride / std::gcd(whole.stride, gap);
  part.windowDilation = part.size == 1 ? 1 : whole.windowDilation * tapStep / gap;
  part.padLow = -positionOf(firstTap) / gap;
  part.padHigh = (count - 1) * part.stride + part.span() - layer.inputSize(axis) - part.padLow;
  layer.rhs = b.sliceAxis(layer.rhs, axis, firstTap, part.size, tapStep);
  return layer.emit(b);
}

/// Splits the first dilated axis. The phases bring the other axes back to this rewrite. With
/// `keepsFrames` they get an axis of their own, so that what lies after it need not be moved.
static Value splitIntoPhases(TensorBuilder &b, const Layer &layer, bool keepsFrames) {
  const auto *dilated =
      llvm::find_if(layer.window, [](const WindowAxis &axis) { return axis.inputDilation != 1; });
  int64_t axis = dilated - layer.window.begin(), length = layer.outputSize(axis);
  int64_t period =
      std::min(length, dilated->inputDilation / std::gcd(dilated->stride, dilated->inputDilation));
  int64_t rounds = llvm::divideCeilSigned(length, period);
  if (period == 1)
    return emitPhase(b, layer, axis, 0, length);

  // Laid side by side along the next axis, the phases are interleaved by a reshape.
  SmallVector<Value> phases;
  for (int64_t phase : llvm::seq(period)) {
    int64_t count = llvm::divideCeilSigned(length - phase, period);
    Value part = b.padAxis(emitPhase(b, layer, axis, phase, count), axis + 1, 0, rounds - count);
    phases.push_back(keepsFrames ? b.reshapeAxes(part, axis + 2, 0, {1}) : part);
  }
  Shape shape = layer.resultShape();
  shape[axis + 1] = rounds * period;
  return b.sliceAxis(b.reshape(b.concatenate(phases, axis + 2), shape), axis + 1, 0, length);
}

Rewrite removeInputDilation() {
  return {.flag = "remove-input-dilation",
          .summary = "Splits transposed convolutions into an ordinary one for each output phase",
          .obstacles = Features::Reversal,
          .needsChannelsLast = true,
          .apply = [](TensorBuilder &b, const Layer &layer) {
            return splitIntoPhases(b, layer, /*keepsFrames=*/false);
          }};
}

Rewrite splitOuterPhases() {
  return {.flag = "split-outer-phases",
          .summary = "Splits the dilated outer axis alone into phases, which are whole frames",
          .obstacles = Features::Reversal,
          .needsChannelsLast = true,
          .apply = [](TensorBuilder &b, const Layer &layer) {
            return splitIntoPhases(b, layer, /*keepsFrames=*/true);
          }};
}

} // namespace faltung::conv
