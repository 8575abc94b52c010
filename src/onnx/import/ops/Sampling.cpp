// Ops that read images at places which they are given.
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"
#include "onnx/import/ops/Taps.h"
#include "onnx/import/ops/Windows.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Tensor floor(Tensor x) { return elementwise("floor", {x}); }
Tensor clamp(Tensor x, Number low, Number high) { return min(max(x, low), high); }

/// How a grid's coordinates along one axis become taps.
struct GridAxis {
  Taps taps(Tensor coordinate, StringRef mode) const {
    Number span = alignsCorners ? length - 1 : length;
    Tensor place = (coordinate + 1) * (span / 2) + (alignsCorners ? 0 : -0.5);
    if (mode == "nearest")
      return {{elementwise("round_nearest_even", {pad(place)}), Tensor()}};
    if (mode.ends_with("linear"))
      return linearTaps(pad(place));
    // Keys' filter, with the coefficient -0.75.
    auto near = [](Tensor d) { return (d * 1.25 - 2.25) * d * d + 1; };
    auto far = [](Tensor d) { return ((d * -0.75 + 3.75) * d - 6) * d + 3; };
    Tensor below = floor(place), share = place - below;
    return {{pad(below - 1), far(share + 1)},
            {pad(below), near(share)},
            {pad(below + 1), near(1 - share)},
            {pad(below + 2), far(2 - share)}};
  }

  Tensor pad(Tensor place) const {
    if (padding == "zeros")
      return place;
    if (padding == "reflection" && length > 1) {
      Number low = alignsCorners ? 0 : -0.5, period = 2 * (alignsCorners ? length - 1 : length);
      Tensor rest = elementwise("remainder", {abs(place - low), period});
      place = min(rest, period - rest) + low;
    }
    return clamp(place, 0, length - 1);
  }

  int64_t length;
  StringRef padding;
  bool alignsCorners;
};

Tensor gridSample(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.input(0), grid = widen(node.floats(1));
  requireRank(node, x, 3, unbounded);
  requireRank(node, grid, x.rank());
  int64_t last = x.rank() - 1, count = x.rank() - 2;
  Shape shape(grid.shape());
  shape.front() = x.size(0);
  shape.back() = count;
  requireShape(node, "the grid", grid, shape);
  StringRef mode = node.choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  StringRef padding = node.choice("padding_mode", {"zeros", "border", "reflection"});

  SmallVector<Taps> taps;
  // A grid lists the innermost coordinate first.
  for (int64_t axis : llvm::seq(count))
    taps.push_back(GridAxis{x.size(2 + axis), padding, node.flag("align_corners")}.taps(
        elementAlong(grid, last, count - 1 - axis), mode));
  Tensor images = b.iota(grid.shape().drop_back(), b.builder.getI64Type(), 0);
  bool keepsType = mode == "nearest" || isa<FloatType>(x.elementType());
  Tensor samples = Sampler(keepsType ? x : convert(x, b.builder.getF64Type())).sample(images, taps);
  return convert(b.moveAxis(samples, last, 1), x.elementType());
}

Tensor affineGrid(Node &node) {
  TensorBuilder &b = node.b;
  Tensor given = node.floats(0), theta = widen(given);
  Shape shape = node.knownIntegers(1);
  if (shape.size() != 4 && shape.size() != 5)
    node.fail("size has " + Twine(shape.size()) + " entries, but must have 4 or 5");
  int64_t count = std::ssize(shape) - 2;
  requireShape(node, "theta", theta, {shape[0], count, count + 1});
  shape.erase(shape.begin() + 1);
  shape.push_back(count);
  auto column = [&](int64_t i) {
    return b.broadcast(elementAlong(theta, 2, i), shape, {0, count + 1});
  };
  Tensor grid = column(count);
  for (int64_t i : llvm::seq(count)) {
    Number length = shape[count - i];
    Tensor steps = b.iota(shape, theta.elementType(), count - i);
    grid = grid + column(i) * (node.flag("align_corners")
                                   ? steps * (2 / std::max<Number>(length - 1, 1)) - 1
                                   : (steps * 2 + 1) / length - 1);
  }
  return convert(grid, given.elementType());
}

/// How the boxes are divided along one axis. All are [boxes, rows, columns].
struct Bins {
  Tensor start, size, sampleCount;
  int64_t length;

  /// A sample up to one element outside the image reads its edge.
  Taps taps(Tensor index) const {
    Tensor place = start + (index + 0.5) * size / sampleCount;
    Tensor isInside = (place >= -1) & (place <= length);
    Taps result = linearTaps(clamp(place, 0, length - 1));
    for (Tap &tap : result)
      tap.position = select(isInside, min(tap.position, length - 1), -1);
    return result;
  }

  /// Those of `count` samples from `first` on. The last sample stands in, without a weight or for a
  /// maximum with its own, for those that a bin does not have.
  Taps taps(Tensor first, int64_t count, bool takesMaximum) const {
    Taps all;
    for (int64_t i : llvm::seq(count))
      for (Tap tap : taps(min(first + i, sampleCount - 1))) {
        if (!takesMaximum)
          tap.position = select(first + i < sampleCount, tap.position, -1);
        all.push_back(tap);
      }
    return all;
  }
};

/// A box's size can set its number of samples, so a loop takes a square of them at a time.
Tensor alignRegions(Node &node) {
  constexpr int64_t maxSamples = 1 << 11;
  TensorBuilder &b = node.b;
  Tensor x = node.floats(0), boxes = widen(node.floats(1)), images = node.input(2);
  requireRank(node, x, 4);
  requireShape(node, "rois", boxes, {images.size(0), 4});
  node.require((images >= 0) & (images < x.size(0)), "a box is of an image outside the batch",
               "index");
  bool takesMaximum = node.choice("mode", {"avg", "max"}) == "max";
  bool isHalfPixel =
      node.opset >= 16 && node.choice("coordinate_transformation_mode",
                                      {"half_pixel", "output_half_pixel"}) == "half_pixel";
  int64_t ratio = node.integer("sampling_ratio", 0);
  Shape shape{boxes.size(0), node.integer("output_height", 1), node.integer("output_width", 1)};
  images = b.broadcast(images, shape, {0});

  auto binsAlong = [&](int64_t axis) -> Bins {
    auto edge = [&](int64_t i) {
      Tensor scaled = elementAlong(boxes, 1, i) * node.real("spatial_scale", 1);
      return spread(isHalfPixel ? scaled - 0.5 : scaled, images, 0);
    };
    Tensor start = edge(2 - axis), extent = edge(4 - axis) - start;
    Tensor size = (isHalfPixel ? extent : max(extent, 1)) / shape[axis];
    Tensor count = ratio > 0 ? fullLike(size, ratio) : max(elementwise("ceil", {size}), 0);
    node.require(count <= maxSamples, "a bin needs more than " + Twine(maxSamples) + " samples");
    return {start + b.iota(shape, size.elementType(), axis) * size, size,
            select(count <= maxSamples, count, 0), x.size(axis + 1)};
  };
  Bins rows = binsAlong(1), columns = binsAlong(2);
  Tensor counts = rows.sampleCount * columns.sampleCount;
  Sampler sampler(x);
  int64_t side = ratio == 1 ? 1 : 2;
  StringRef combiner = takesMaximum ? "maximum" : "add";
  auto square = [&](Tensor row, Tensor column) {
    return sampler.sample(images,
                          {rows.taps(row * side, side, takesMaximum),
                           columns.taps(column * side, side, takesMaximum)},
                          combiner);
  };
  Tensor zero = b.full(0, {}, counts.elementType()), total = square(zero, zero);
  if (ratio != side) {
    auto squaresOf = [&](const Bins &bins) {
      return elementwise("ceil", {bins.sampleCount / side});
    };
    Tensor across = max(squaresOf(columns), 1),
           most = reduce(squaresOf(rows) * across, "maximum", {0, 1, 2});
    auto goesOn = [&](ValueRange state) { return Tensor(b, state[0]) < most; };
    auto step = [&](ValueRange state) -> Values {
      Tensor index(b, state[0]), column = elementwise("remainder", {index, across});
      return {index + 1, elementwise(combiner, {Tensor(b, state[1]),
                                                square((index - column) / across, column)})};
    };
    total = {b, b.whileLoop({zero + 1, total}, goesOn, step)[1]};
  }
  total = select(unsqueeze(counts > 0, 3), total, 0);
  if (!takesMaximum)
    total = total / unsqueeze(convert(max(counts, 1), total.elementType()), 3);
  return convert(b.moveAxis(total, 3, 1), x.elementType());
}

Tensor deformableConvolution(Node &node) {
  TensorBuilder &b = node.b;
  Tensor x = node.floats(0), filter = node.floats(1), offsets = widen(node.floats(2));
  ArrayRef<int64_t> sizes = filterSizes(node, x, filter);
  Window window = explicitWindow(node, sizes);
  int64_t batch = x.size(0), channels = x.size(1), rank = std::ssize(sizes);
  int64_t groups = node.integer("group", 1), offsetGroups = node.integer("offset_group", 1);
  for (int64_t count : {groups, offsetGroups})
    if (count < 1 || count > channels || channels % count != 0)
      node.fail(Twine(channels) + " channels do not divide into " + Twine(count) + " groups");
  int64_t tapCount = productOf(sizes);
  Shape shape{batch, productOf({offsetGroups, tapCount, rank})};
  for (auto [axis, length] : llvm::zip_equal(window, x.shape().drop_front(2)))
    shape.push_back(axis.outputSize(length));
  requireShape(node, "the offsets", offsets, shape);
  ArrayRef<int64_t> counts = offsets.shape().drop_front(2);

  // Each group of channels that shares its offsets is an image of its own.
  Shape samples{batch * offsetGroups};
  llvm::append_range(samples, llvm::concat<const int64_t>(sizes, counts));
  offsets = b.reshapeAxes(offsets, 0, 2, {samples[0], tapCount, rank});
  SmallVector<Taps> taps;
  for (int64_t i : llvm::seq(rank)) {
    auto along = [&](int64_t axis) { return b.iota(samples, offsets.elementType(), axis); };
    Tensor usual = along(1 + i) * window[i].windowDilation +
                   along(1 + rank + i) * window[i].stride - window[i].padLow;
    taps.push_back(linearTaps(usual + b.reshape(elementAlong(offsets, 2, i), samples)));
  }
  Tensor read = Sampler(b.reshapeAxes(x, 0, 2, {samples[0], channels / offsetGroups}))
                    .sample(b.iota(samples, b.builder.getI64Type(), 0), taps);
  if (node.has(4))
    read = read * unsqueeze(b.reshape(widen(node.floats(4)), samples), std::ssize(samples));

  int64_t depth = channels / groups * tapCount;
  read = b.reshape(b.moveAxis(read, read.rank() - 1, 1), {batch, groups, depth, productOf(counts)});
  Tensor rows = b.reshape(widen(filter), {groups, filter.size(0) / groups, depth});
  shape[1] = filter.size(0);
  return addBias(node, b.reshape(matmul(rows, read), shape), node.optionalInput(3),
                 x.elementType());
}

} // namespace

void addSampling(Rules &rules) {
  rules.add("AffineGrid", affineGrid);
  rules.add("DeformConv", deformableConvolution);
  rules.add("GridSample", gridSample);
  rules.add("RoiAlign", alignRegions);
}

} // namespace faltung::onnx::reading
