// The poolings of Pool.h whose windows have one size.
#include "recipes/Arguments.h"
#include "recipes/pooling/FindMaxima.h"
#include "stablehlo/Limits.h"
#include "stablehlo/building/Arrays.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

struct PooledAxis {
  int64_t axis, length, resultCount;
  WindowAxis window;

  int64_t positionOf(int64_t result, int64_t tap) const {
    return result * window.stride - window.padLow + tap * window.windowDilation;
  }
  /// How many of a result's taps are before `position`.
  int64_t tapsBefore(int64_t result, int64_t position) const {
    int64_t taps = llvm::divideCeilSigned(position - positionOf(result, 0), window.windowDilation);
    return std::clamp<int64_t>(taps, 0, window.size);
  }
};

/// The window whose whole places are the results, at any length: a stream must not depend on one.
/// Rounding up adds a place that lies partly beyond the padding, unless it starts in the padding.
WindowAxis roundedWindow(WindowAxis window, bool ceilMode) {
  if (ceilMode)
    window.padHigh += std::min(window.stride - 1, window.span() - 1 - window.padHigh);
  return window;
}

SmallVector<PooledAxis> axesOf(const Arguments &check, Tensor x, const Pooling &pooling) {
  size_t count = pooling.sizes.size();
  Shape places = check.axes(pooling.axes, count);
  Shape sizes = check.list("sizes", pooling.sizes, count, 1);
  Shape strides = check.list("strides", pooling.strides, count, 1, 1);
  Shape padding = check.list("padding", pooling.padding, 2 * count, 0, 0);
  Shape dilations = check.list("dilations", pooling.dilations, count, 1, 1);

  SmallVector<PooledAxis> axes;
  for (auto [i, place] : llvm::enumerate(places)) {
    WindowAxis window{.size = sizes[i],
                      .stride = strides[i],
                      .padLow = padding[2 * i],
                      .padHigh = padding[2 * i + 1],
                      .windowDilation = dilations[i]};
    std::string subject = "the window of dimension " + std::to_string(place);
    if (productOf({window.size - 1, window.windowDilation}) > maxElements)
      check.fail(subject + " is too large");
    subject += " spans " + std::to_string(window.span()) + " elements";
    if (int64_t most = std::max(window.padLow, window.padHigh); most >= window.span())
      check.fail(subject + ", and so could lie wholly in a padding of " + Twine(most));
    int64_t length = x.size(place);
    int64_t resultCount = roundedWindow(window, pooling.ceilMode).outputSize(length);
    if (length == 0 || resultCount < 1)
      check.fail(subject + ", but the operand has only " + Twine(length));
    axes.push_back({place, length, resultCount, window});
  }
  return axes;
}

Tensor reduceWindows(Tensor x, StringRef combiner, ArrayRef<PooledAxis> axes, bool ceilMode) {
  Window windows(x.rank());
  for (const PooledAxis &axis : axes)
    windows[axis.axis] = roundedWindow(axis.window, ceilMode);
  TensorBuilder &b = x.builder();
  Tensor identity = b.full(identityOf(b, combiner, x.elementType()), {}, x.elementType());
  return b.reduceWindow(x, identity, combiner, windows);
}

/// A tap in the padding repeats the first that is not before the operand. Even that can be past the
/// end, since a dilated window can step over a whole axis.
WindowTable tabulate(const Arguments &check, const PooledAxis &axis) {
  check.requireRoomFor({axis.resultCount, axis.window.size});
  WindowTable table{axis.axis, axis.resultCount, axis.window.size, {}};
  for (int64_t result : llvm::seq(axis.resultCount)) {
    int64_t first = axis.tapsBefore(result, 0), end = axis.tapsBefore(result, axis.length);
    for (int64_t tap : llvm::seq(axis.window.size))
      table.positions.push_back(axis.positionOf(result, tap >= first && tap < end ? tap : first));
  }
  return table;
}

/// How many elements each result averages along an axis. There is one entry if that serves all.
Shape countTaps(const Arguments &check, const PooledAxis &axis, bool countsPadding) {
  int64_t start = countsPadding ? -axis.window.padLow : 0;
  int64_t end = axis.length + (countsPadding ? axis.window.padHigh : 0);
  auto countOf = [&](int64_t i) { return axis.tapsBefore(i, end) - axis.tapsBefore(i, start); };
  if (countOf(0) == axis.window.size && countOf(axis.resultCount - 1) == axis.window.size)
    return {axis.window.size};
  check.requireRoomFor({axis.resultCount});
  Shape counts(llvm::map_range(llvm::seq(axis.resultCount), countOf));
  return llvm::all_equal(counts) ? Shape{counts[0]} : counts;
}

} // namespace

Tensor maxPool(Tensor x, const Pooling &pooling) {
  Arguments check("max_pool", x);
  check.refuseElements(ElementKind::Complex);
  return reduceWindows(x, "maximum", axesOf(check, x, pooling), pooling.ceilMode);
}

Maxima maxPoolWithIndices(Tensor x, const Pooling &pooling) {
  Arguments check("max_pool", x);
  check.refuseElements(ElementKind::Complex);
  SmallVector<WindowTable> tables;
  for (const PooledAxis &axis : axesOf(check, x, pooling))
    tables.push_back(tabulate(check, axis));
  return findMaxima(x, tables);
}

Tensor averagePool(Tensor x, const Pooling &pooling) {
  Arguments check("average_pool", x);
  check.refuseElements(ElementKind::Boolean);
  SmallVector<PooledAxis> axes = axesOf(check, x, pooling);
  Tensor sums = reduceWindows(widenForMean(x), "add", axes, pooling.ceilMode);
  if (pooling.divisor != 0)
    return convert(sums / pooling.divisor, x.elementType());
  Number divisor = 1;
  for (const PooledAxis &axis : axes) {
    Shape counts = countTaps(check, axis, pooling.countsPadding);
    if (counts.size() == 1)
      divisor *= counts[0];
    else
      sums = sums / spread(x.builder().table(counts, {axis.resultCount}, sums.elementType()), sums,
                           {axis.axis});
  }
  return convert(divisor == 1 ? sums : sums / divisor, x.elementType());
}

} // namespace faltung::recipes
