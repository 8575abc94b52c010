// Fourier transforms of signals, and their windows. The last axis of a signal holds its real and
// imaginary parts.
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Fourier.h"
#include "onnx/import/ops/Rules.h"
#include "stablehlo/Convolution.h"

#include <numbers>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

constexpr int64_t maxTableEntries = 1 << 24;
/// Up to this length, a short-time transform is one convolution, and so it streams.
constexpr int64_t maxConvolvedFrame = 2048;
constexpr double turn = 2 * std::numbers::pi;

void requireSignal(const Node &node, Tensor signal, int64_t length) {
  if (int64_t parts = signal.shape().back(); parts != 1 && parts != 2)
    node.fail("the last axis of " + describe(signal.getType()) + " must have 1 or 2 elements");
  if (length < 1 || length > maxFourierLength)
    node.fail("the length is " + Twine(length) + ", but must be from 1 to " +
              Twine(maxFourierLength));
}

Tensor fourierTransform(Node &node) {
  TensorBuilder &b = node.b;
  Tensor given = node.floats(0), x = widen(given);
  requireRank(node, x, 2, unbounded);
  int64_t last = x.rank() - 1;
  int64_t axis = axisOf(node,
                        node.opset < 20 ? node.integer("axis", 1)
                        : node.has(2)   ? node.knownInteger(2)
                                        : -2,
                        x.rank());
  if (axis == last)
    node.fail("the last axis holds the parts of complex numbers, and cannot be transformed");
  bool isInverse = node.flag("inverse"), isOneSided = node.flag("onesided");
  bool givesReals = isInverse && isOneSided;
  int64_t length = node.has(1)  ? node.knownInteger(1)
                   : givesReals ? 2 * (x.size(axis) - 1)
                                : x.size(axis);
  requireSignal(node, x, length);
  int64_t half = length / 2 + 1;
  x = b.sliceAxis(x, axis, 0, std::min(x.size(axis), givesReals ? half : length));
  if (givesReals) {
    // A bin also stands for its mirror image, unless it is its own.
    Tensor bins = b.iota(x.shape(), b.builder.getI32Type(), axis);
    x = select(equal(bins, 0) | equal(bins * 2, length), x, x * 2);
  }
  Tensor result =
      transform(b.moveAxis(x, axis, last - 1),
                {length, isOneSided && !isInverse ? half : length, isInverse, givesReals});
  result = b.moveAxis(isInverse ? result / length : result, last - 1, axis);
  return convert(result, given.elementType());
}

Tensor shortTimeTransform(Node &node) {
  TensorBuilder &b = node.b;
  Tensor given = node.floats(0), window = node.optionalInput(2);
  // PyTorch's exporters leave the parts of a real signal out.
  Tensor x = widen(given.rank() == 2 ? unsqueeze(given, 2) : given);
  requireRank(node, x, 3);
  int64_t length = node.has(3) ? node.knownInteger(3) : window ? window.size(0) : x.size(1);
  if (length > x.size(1))
    node.fail("a frame has " + Twine(length) + " samples, but the signal only " + Twine(x.size(1)));
  requireSignal(node, x, length);
  if (window)
    requireShape(node, "the window", window, length);
  int64_t bins = node.flag("onesided", true) ? length / 2 + 1 : length, step = node.knownInteger(1);
  if (step < 1)
    node.fail("frame_step is " + Twine(step));
  auto windowed = [&](Tensor y) { return window ? y * spread(widen(window), y, 2) : y; };
  if (length > maxConvolvedFrame) {
    Shape shape{(x.size(1) - length) / step + 1, length};
    auto along = [&](int64_t axis) { return b.iota(shape, b.builder.getI64Type(), axis); };
    Tensor frames = windowed(take(x, 1, along(0) * step + along(1)));
    return convert(transform(frames, {length, bins}), given.elementType());
  }
  Tensor basis = windowed(basisOf(x, length, {length, bins}));
  Convolution conv{.input = ActivationLayout::channelsLast(1),
                   .filter = {.inputFeature = 2, .outputFeature = 0, .spatial = {1}},
                   .output = ActivationLayout::channelsLast(1),
                   .window = {{.stride = step}},
                   .precision = b.highestPrecision()};
  Value frames = conv.create(b, x, b.reshapeAxes(basis, 0, 2, 2 * bins));
  return convert(b.reshapeAxes(frames, 2, 1, {bins, 2}), given.elementType());
}

Tensor withOutputType(Node &node, Tensor x) {
  return convert(x, node.elementType("output_datatype", node.b.builder.getF32Type()));
}

/// The sum of `factors[k] * cos(k * angle)`, where the angle makes one turn.
Tensor cosineWindow(Node &node, ArrayRef<double> factors) {
  int64_t size = node.knownInteger(0), period = node.flag("periodic", true) ? size : size - 1;
  Tensor angle = node.b.iota({size}, node.b.builder.getF64Type(), 0) * turn / period;
  Tensor total = fullLike(angle, factors.front());
  for (size_t k = 1; k < factors.size(); ++k)
    total = total + cos(angle * k) * factors[k];
  return withOutputType(node, total);
}

Tensor hammingWindow(Node &node) {
  if (node.opset < 29)
    return cosineWindow(node, {25.0 / 46, -21.0 / 46});
  return cosineWindow(node, {node.real("alpha", 0.54), -node.real("beta", 0.46)});
}

Tensor melWeights(Node &node) {
  int64_t bands = node.knownInteger(0), length = node.knownInteger(1), bins = length / 2 + 1;
  if (bands < 1 || length < 1 || productOf({bands, bins}) > maxTableEntries)
    node.fail("it cannot have " + Twine(bands) + " bands for a length of " + Twine(length));
  auto melOf = [&](size_t input) { return 2595 * std::log10(1 + node.knownNumber(input) / 700); };
  Number rate = node.knownNumber(2), lowest = melOf(3), step = (melOf(4) - lowest) / (bands + 2);
  auto edgeOf = [&](int64_t band) {
    Number hertz = 700 * (std::pow(10, (lowest + band * step) / 2595) - 1);
    Number bin = std::floor((length + 1) * hertz / rate);
    if (!(bin >= 0 && bin <= bins))
      node.fail("its frequencies are not within those of the spectrum");
    return static_cast<int64_t>(bin);
  };
  std::vector<double> weights(bins * bands);
  for (int64_t band : llvm::seq(bands)) {
    int64_t low = edgeOf(band), centre = edgeOf(band + 1), high = edgeOf(band + 2);
    for (int64_t bin = low; bin < std::min(std::max(high, centre + 1), bins); ++bin)
      weights[bin * bands + band] = bin < centre   ? double(bin - low) / double(centre - low)
                                    : bin > centre ? double(high - bin) / double(high - centre)
                                                   : 1;
  }
  return withOutputType(node, node.b.table(weights, {bins, bands}, node.b.builder.getF64Type()));
}

} // namespace

void addSignals(Rules &rules) {
  rules.add("BlackmanWindow", [](Node &node) { return cosineWindow(node, {0.42, -0.5, 0.08}); });
  rules.add("DFT", fourierTransform);
  rules.add("HammingWindow", hammingWindow);
  rules.add("HannWindow", [](Node &node) { return cosineWindow(node, {0.5, -0.5}); });
  rules.add("MelWeightMatrix", melWeights);
  rules.add("STFT", shortTimeTransform);
}

} // namespace faltung::onnx::reading
