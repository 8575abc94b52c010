// Convolutions. Those of 16-bit floats are summed in f32, and rounded after the bias.
#include "onnx/import/ops/Activations.h"
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"
#include "onnx/import/ops/Windows.h"
#include "stablehlo/Convolution.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Tensor convolve(Tensor x, Tensor filter, const Window &window, int64_t groups) {
  int64_t rank = std::ssize(window);
  Convolution conv{.input = ActivationLayout::channelsFirst(rank),
                   .filter = FilterLayout::channelsFirst(rank),
                   .output = ActivationLayout::channelsFirst(rank),
                   .window = window,
                   .featureGroups = groups};
  return {x.builder(), conv.create(x.builder(), x, filter, widened(x.elementType()))};
}

Tensor convolution(Node &node) {
  Tensor x = node.floats(0), filter = node.floats(1);
  Window window = windowOver(node, x, filterSizes(node, x, filter));
  for (auto [axis, length] : llvm::zip_equal(window, x.shape().drop_front(2)))
    if (axis.paddedSize(length) < axis.span())
      node.fail("its window spans " + Twine(axis.span()) + " elements, but its input " +
                describe(x.getType()) + " has only " + Twine(axis.paddedSize(length)) +
                " there, with the padding");
  return addBias(node, convolve(x, filter, window, node.integer("group", 1)), node.optionalInput(2),
                 x.elementType());
}

/// From [in, out / groups, ...] to the filter [out, in / groups, ...] of an ordinary convolution.
Tensor untranspose(Tensor filter, int64_t groups) {
  TensorBuilder &b = filter.builder();
  if (groups < 1 || filter.size(0) % groups != 0)
    b.fail(Twine(filter.size(0)) + " channels do not divide into " + Twine(groups) + " groups");
  Tensor swapped = b.moveAxis(filter, 1, 0);
  if (groups > 1) {
    Tensor grouped = b.reshapeAxes(filter, 0, 1, {groups, filter.size(0) / groups});
    swapped = b.reshapeAxes(b.moveAxis(grouped, 2, 1), 0, 2, groups * filter.size(1));
  }
  return b.reverse(swapped, axesBetween(2, filter.rank()));
}

/// The ordinary window that spreads each element of an axis over `given`, cuts its padding off, and
/// adds `extra` elements at the end.
WindowAxis transposed(const WindowAxis &given, int64_t extra) {
  return {.size = given.size,
          .padLow = given.span() - 1 - given.padLow,
          .padHigh = given.span() - 1 - given.padHigh + extra,
          .inputDilation = given.stride,
          .windowDilation = given.windowDilation};
}

Tensor transposedConvolution(Node &node) {
  Tensor x = node.floats(0), filter = node.floats(1);
  Window window = explicitWindow(node, filterSizes(node, x, filter));
  Shape extras = windowList(node, "output_padding", window.size(), 0);
  Shape sizes = node.integers("output_shape");
  // Some exporters give the batch and the channels too.
  if (sizes.size() == window.size() + 2)
    sizes.erase(sizes.begin(), sizes.begin() + 2);
  if (!sizes.empty() && sizes.size() != window.size())
    node.fail("output_shape has " + Twine(sizes.size()) + " entries for " + Twine(window.size()) +
              " axes");
  StringRef mode = autoPadOf(node);

  for (auto [i, axis, length] : llvm::enumerate(window, x.shape().drop_front(2))) {
    int64_t whole = productOf({length - 1, axis.stride}) + axis.span() + extras[i];
    if (!sizes.empty() || mode != "NOTSET") {
      int64_t size = !sizes.empty()    ? std::max<int64_t>(saturate(sizes[i]), 0)
                     : mode == "VALID" ? whole
                                       : std::min(productOf({length, axis.stride}), whole);
      // A result that is longer than all windows ends in zeros.
      int64_t total = std::max<int64_t>(whole - size, 0);
      axis.padLow = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
      axis.padHigh = whole - size - axis.padLow;
    }
    if (axis.padLow + axis.padHigh >= whole)
      node.fail("its padding leaves nothing of an axis of " + Twine(whole));
    axis = transposed(axis, extras[i]);
  }
  int64_t groups = node.integer("group", 1);
  return addBias(node, convolve(x, untranspose(filter, groups), window, groups),
                 node.optionalInput(2), x.elementType());
}

Values causalConvolution(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.floats(0), filter = node.floats(1);
  requireRank(node, x, 3);
  requireShape(node, "the filter", filter, {x.size(1), 1, std::max<int64_t>(filter.size(2), 1)});
  WindowAxis axis{.size = filter.size(2), .windowDilation = node.integer("dilation", 1)};
  int64_t history = productOf({axis.size - 1, axis.windowDilation});
  if (node.has(3))
    requireShape(node, "past_state", node.input(3), {x.size(0), x.size(1), history});
  Tensor joined = node.has(3) ? b.concatenate({node.input(3), x}, 2) : b.padAxis(x, 2, history, 0);
  Tensor sums = convolve(joined, filter, {axis}, x.size(1));
  sums = addBias(node, sums, node.optionalInput(2), sums.elementType());
  if (node.choice("activation", {"none", "silu", "swish"}) != "none")
    sums = sums * sigmoid(sums);
  return {convert(sums, x.elementType()), b.sliceAxis(joined, 2, x.size(2), history)};
}

/// Along each axis in turn, the sum of all taps, each moved to its place.
Tensor columnsToImage(Node &node) {
  TensorBuilder &b = node.b;
  Tensor given = node.input(0);
  requireRank(node, given, 3);
  Shape lengths = node.knownIntegers(1), sizes = node.knownIntegers(2);
  if (lengths.size() != sizes.size())
    node.fail("image_shape and block_shape differ in length");
  b.tensorType(lengths, given.elementType());
  Window window = explicitWindow(node, sizes);
  Shape shape = {given.size(0), given.size(1) / productOf(sizes)};
  shape.append(sizes);
  for (auto [axis, length] : llvm::zip_equal(window, lengths))
    shape.push_back(axis.outputSize(length));
  Tensor x = b.reshape(widen(given), shape);

  constexpr int64_t maxTaps = 4096;
  for (auto [axis, length] : llvm::zip_equal(window, lengths)) {
    if (axis.size > maxTaps)
      node.fail("a block may have at most " + Twine(maxTaps) + " elements along an axis");
    // Each round takes an axis of taps away, so the one that it fills is always the same.
    int64_t place = std::ssize(window) + 1;
    // Neighbouring taps that never overlap move together.
    int64_t run = axis.windowDilation == 1 ? axis.stride : 1;
    Tensor total;
    for (int64_t tap = 0; tap < axis.size; tap += run) {
      int64_t count = std::min(run, axis.size - tap);
      Tensor term = b.moveAxis(b.sliceAxis(x, 2, tap, count), 2, place + 1);
      term = b.padAxis(term, place + 1, 0, axis.stride - count);
      term = b.reshapeAxes(term, place, 2, productOf({term.size(place), axis.stride}));
      int64_t low = tap * axis.windowDilation - axis.padLow;
      term = b.padAxis(term, place, low, length - low - term.size(place));
      total = total ? total + term : term;
    }
    x = total;
  }
  return convert(x, given.elementType());
}

} // namespace

void addConvolutions(Rules &rules) {
  rules.add("CausalConvWithState", causalConvolution);
  rules.add("Col2Im", columnsToImage);
  rules.add("Conv", convolution);
  rules.add("ConvTranspose", transposedConvolution);
}

} // namespace faltung::onnx::reading
