#include "targets/ttnn/ir/CoreMemory.h"

#include "support/Integers.h"
#include "targets/ttnn/ir/Rows.h"
#include "targets/ttnn/ir/Storage.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::Shape;
using stablehlo::WindowAxis;

constexpr int64_t tileElements = tileSize * tileSize;
/// For tables of positions, scalars and alignment.
constexpr int64_t smallBuffers = 32 << 10;

int64_t tilesOf(int64_t count) { return divideUp(count, tileSize); }

/// A convolution's result is tiled, so a slice of its columns is whole tiles wide.
int64_t sliceUnit(const Sliding &sliding, int64_t axis) {
  return axis == 1 && !sliding.isPooling() ? tileSize : 1;
}

/// The outputs along the plan's axis in its first slice, which is the longest, and in its last.
std::array<int64_t, 2> sliceLengths(const Sliding &sliding, const WindowPlan &plan) {
  int64_t length = sliding.result()[plan.axis + 1], unit = sliceUnit(sliding, plan.axis);
  if (plan.slices == 1)
    return {length, length};
  int64_t units = divideUp(length, unit);
  return {divideUp(units, plan.slices) * unit,
          units / plan.slices * unit - (units * unit - length)};
}

int64_t reachOf(const WindowAxis &axis, int64_t outputs) {
  return (outputs - 1) * axis.stride + axis.span();
}

int64_t channelCores(WindowPlan::Sharding sharding, const Chip &chip) {
  return sharding == WindowPlan::Height  ? 1
         : sharding == WindowPlan::Block ? chip.columns
                                         : chip.cores();
}

/// The library has other kernels, and another form of the filter, for an input of one row.
bool isDepthwiseInRows(const Sliding &sliding) {
  return !sliding.isPooling() && sliding.groups == sliding.input.back() &&
         sliding.window[0].size == 1;
}

/// One slice, with its input dilated and padded.
struct Slice {
  Slice(const Sliding &sliding, const WindowPlan &plan, int64_t length)
      : sliding(sliding), result(sliding.result()) {
    for (int64_t axis : {0, 1})
      padded[axis] = sliding.window[axis].paddedSize(sliding.input[axis + 1]);
    if (plan.slices == 1)
      return;
    result[plan.axis + 1] = length;
    padded[plan.axis] = reachOf(sliding.window[plan.axis], length);
    // The library widens a slice to whole tiles, along whichever axis it was cut.
    int64_t more = roundUp(result[2], sliceUnit(sliding, 1)) - result[2];
    result[2] += more;
    padded[1] += more * sliding.window[1].stride;
  }

  int64_t pixels() const { return productOf(ArrayRef(result).drop_back()); }

  /// The input pixels from the first to the last that a run of `count` outputs reads.
  int64_t haloOf(int64_t count) const {
    const WindowAxis &down = sliding.window[0], &across = sliding.window[1];
    int64_t steps = std::min(count, pixels()) - 1;
    int64_t newRows = std::min(divideUp(steps, result[2]), result[0] * result[1] - 1);
    int64_t newImages = std::min(divideUp(steps, result[1] * result[2]), result[0] - 1);
    int64_t rowStep = std::min(down.stride, padded[0]),
            columnStep = std::min(across.stride, padded[1]);
    return steps * columnStep +
           newRows * std::max<int64_t>(rowStep * padded[1] - result[2] * columnStep, 0) +
           newImages * std::max<int64_t>(padded[0] - result[1] * rowStep, 0) * padded[1] +
           (down.span() - 1) * padded[1] + across.span();
  }

  const Sliding &sliding;
  Shape result;
  std::array<int64_t, 2> padded{};
};

/// The blocks of the filter and of the input that a core multiplies.
int64_t productBytes(const Sliding &sliding, const WindowPlan &plan, int64_t pixelTiles,
                     int64_t inputTiles, int64_t outputTiles) {
  int64_t rows = sliding.window[0].size, depth = inputTiles * sliding.window[1].size;
  int64_t block = std::min(pixelTiles, plan.blockPixels / tileSize), filterDepth = depth;
  if (isDepthwiseInRows(sliding) && sliding.input[1] == 1 && sliding.outputs == sliding.groups)
    filterDepth = sliding.window[1].size;
  else if (plan.sharding != WindowPlan::Block)
    filterDepth *= rows;
  if (plan.sharding == WindowPlan::Width)
    depth *= rows;
  // The input is gathered, tiled, and passed on to the cores that have other channels.
  int64_t widths = sliding.inputWidth + sliding.resultWidth +
                   (plan.sharding == WindowPlan::Height ? 0 : sliding.resultWidth);
  int64_t gathered = plan.sharding == WindowPlan::Width ? 2 * sliding.inputWidth : 0;
  return tileElements * ((filterDepth + 1) * outputTiles * sliding.filterWidth +
                         depth * (block * widths + gathered));
}

int64_t sliceBytes(const Sliding &sliding, const WindowPlan &plan, const Chip &chip,
                   int64_t length) {
  Slice slice(sliding, plan, length);
  int64_t across = channelCores(plan.sharding, chip), down = chip.cores() / across;
  int64_t inputTiles = divideUp(tilesOf(sliding.input.back()), across);
  int64_t outputTiles = divideUp(tilesOf(sliding.outputs), across);
  int64_t pixelTiles = divideUp(tilesOf(slice.pixels()), down);
  int64_t busy = divideUp(tilesOf(slice.pixels()), pixelTiles);
  if (busy > 1 && !sliding.isPooling())
    busy = divideUp(tilesOf(slice.pixels()),
                    pixelTiles = roundUp(pixelTiles, plan.blockPixels / tileSize));

  // A core's part of the input comes first, and is then copied together with its halo.
  int64_t loaded = roundUp(divideUp(slice.result[0] * productOf(slice.padded), busy), tileSize);
  int64_t halo = std::max(slice.haloOf(pixelTiles * tileSize), loaded);
  int64_t pixelBytes = inputTiles * tileSize * sliding.inputWidth;
  int64_t untiling = sliding.isPooling() ? 0 : 2 * tileSize * pixelBytes;
  int64_t result = pixelTiles * outputTiles * tileElements * sliding.resultWidth;
  constexpr int64_t poolingBuffers = 96 << 10;
  int64_t buffers = sliding.isPooling()
                        ? poolingBuffers
                        : productBytes(sliding, plan, pixelTiles, inputTiles, outputTiles);
  // This alone keeps its part of the input to the end.
  if (sliding.isTransposed() && plan.slices == 1)
    buffers += loaded * pixelBytes;
  return smallBuffers + halo * pixelBytes +
         std::max(loaded * pixelBytes + untiling, result + buffers);
}

} // namespace

bool Sliding::isPointwise() const {
  return !isPooling() && llvm::all_of(window, [](const WindowAxis &axis) {
    return axis.size == 1 && axis.stride == 1 && axis.inputDilation == 1;
  });
}

bool Sliding::isTransposed() const {
  return llvm::any_of(window, [](const WindowAxis &axis) { return axis.inputDilation > 1; });
}

Shape Sliding::givenShape(const WindowPlan &plan) const {
  return isPooling() && plan.slices > 1 ? result() : flattened(result());
}

bool Sliding::isTooNarrow() const {
  Shape shape = result();
  return !isPooling() && !isPointwise() && shape.size() == 4 && shape[2] < leastResultColumns &&
         shape[0] * shape[1] > leastResultColumns;
}

Shape Sliding::result() const {
  Shape shape = input;
  for (auto [axis, sliding] : llvm::enumerate(window))
    shape[axis + 1] = sliding.outputSize(input[axis + 1]);
  shape.back() = outputs;
  return shape;
}

int64_t mostSlices(const Sliding &sliding, int64_t axis) {
  return divideUp(sliding.result()[axis + 1], sliceUnit(sliding, axis));
}

const char *findObstacle(const Sliding &sliding, const WindowPlan &plan, const Chip &chip) {
  if (plan.slices < 1 || plan.slices > mostSlices(sliding, plan.axis))
    return "there are too many slices, or none";
  if (plan.blockPixels < tileSize || plan.blockPixels % tileSize != 0)
    return "a block must be whole tiles high";
  if (plan.sharding != WindowPlan::Height &&
      (sliding.isPooling() || channelCores(plan.sharding, chip) == 1 ||
       std::min(sliding.input.back(), sliding.outputs) <= tileSize))
    return "cores can only divide a convolution's channels, and they must fill several tiles";
  if (int64_t pixels = productOf(sliding.result()) / sliding.outputs;
      plan.sharding == WindowPlan::Width && plan.blockPixels > tileSize &&
      (plan.slices > 1 || pixels % plan.blockPixels != 0))
    return "with width sharding, the blocks must divide the pixels";
  if (sliding.isTooNarrow())
    return "the table of positions has no room for so many short rows";
  const WindowAxis &axis = sliding.window[plan.axis];
  int64_t shortest = reachOf(axis, sliceLengths(sliding, plan).back());
  if (plan.slices > 1 && sliding.isPooling() &&
      shortest - std::max(axis.padLow, axis.padHigh) < axis.span())
    return "each slice of a pooling's input must hold a whole window";
  if (plan.slices > 1 && sliding.isTransposed() &&
      axis.span() - 1 - axis.padLow > sliceLengths(sliding, plan).back())
    return "a transposed convolution may not trim more than a slice";

  // The library sees none of these mistakes, and gives wrong numbers.
  if (plan.slices > 1 && std::max({axis.padLow, axis.padHigh, axis.inputDilation - 1}) >= shortest)
    return "a slice that has only padding would be left out";
  if (isDepthwiseInRows(sliding) && plan.slices > 1 && plan.axis == 0)
    return "the slices would need different forms of the filter";
  if (isDepthwiseInRows(sliding) && sliding.input[1] == 1 &&
      (plan.sharding != WindowPlan::Height || plan.blockPixels != tileSize))
    return "a depthwise convolution of one row takes height sharding and blocks of one tile";
  return nullptr;
}

int64_t busyCores(const Sliding &sliding, const WindowPlan &plan, const Chip &chip) {
  int64_t across = channelCores(plan.sharding, chip);
  int64_t pixels = Slice(sliding, plan, sliceLengths(sliding, plan).front()).pixels();
  return std::min(across, tilesOf(sliding.outputs)) *
         std::min(chip.cores() / across, tilesOf(pixels));
}

int64_t coreBytes(const Sliding &sliding, const WindowPlan &plan, const Chip &chip) {
  auto [first, last] = sliceLengths(sliding, plan);
  return std::max(sliceBytes(sliding, plan, chip, first), sliceBytes(sliding, plan, chip, last));
}

int64_t conv3dCoreBytes(int64_t taps, int64_t channelBlock, int64_t elementWidth) {
  // The patches are gathered into two buffers and tiled, and the filter's block is as large.
  return 2 * smallBuffers + 4 * taps * channelBlock * tileSize * elementWidth;
}

const char *findObstacle(ArrayRef<int64_t> shape, int64_t groups, const GroupNormPlan &plan,
                         const Chip &chip) {
  constexpr int64_t mostGroupsOfCore = 16;
  int64_t images = shape[0], pixels = shape[2], channels = shape[3];
  // Otherwise the library takes the variance in one pass, and loses most of its digits.
  if (pixels % tileSize != 0)
    return "an image's pixels must fill whole tiles";
  if (plan.columns < 1 || plan.columns > chip.columns || plan.rows < 1 || plan.rows > chip.rows)
    return "the chip lacks such a grid";
  if (groups < 1 || channels % groups != 0 || groups % plan.columns != 0 ||
      channels % (plan.columns * tileSize) != 0)
    return "each column of cores must get whole groups and whole tiles";
  if (groups / plan.columns > mostGroupsOfCore)
    return "a core takes at most 16 groups";
  if (images % plan.rows != 0 &&
      (plan.rows % images != 0 || pixels % (plan.rows / images * tileSize) != 0))
    return "each row of cores must get whole images, or whole tiles of one";
  if (plan.blocks < 1 || tileRowsOfCore(shape, plan) % plan.blocks != 0)
    return "the blocks must divide a core's rows of tiles";
  return nullptr;
}

int64_t tileRowsOfCore(ArrayRef<int64_t> shape, const GroupNormPlan &plan) {
  return shape[2] / tileSize / divideUp(plan.rows, shape[0]);
}

int64_t coreBytes(ArrayRef<int64_t> shape, int64_t groups, int64_t elementWidth,
                  const GroupNormPlan &plan) {
  // A group may start anywhere in a tile.
  int64_t groupTiles = tilesOf(shape[3] / groups + tileSize - 1);
  int64_t block = tileRowsOfCore(shape, plan) / plan.blocks * groupTiles;
  int64_t statistics = groups / plan.columns * (groupTiles + 5);
  int64_t affine = 2 * tilesOf(shape[3] / plan.columns);
  return 2 * smallBuffers + (4 * block + statistics + affine) * tileElements * elementWidth;
}

int64_t attentionCoreBytes(int64_t features, int64_t chunk) {
  // Queries, keys, values and sums are there twice, in bf16, and so is the mask. The scores are
  // f32.
  return 2 * smallBuffers + chunk * (features * 20 + chunk * 10 + tileSize * 24);
}

} // namespace faltung::ttnn
