// How much of a core's memory the library takes for the calls whose work a program has to cut up.
// Each figure is an upper bound, which the tests hold against the library's mock device.
#pragma once

#include "stablehlo/Window.h"
#include "targets/ttnn/ir/Chip.h"

namespace faltung::ttnn {

/// The library brings a slice of a 2D window's image at a time from DRAM into its cores.
struct WindowPlan {
  /// Whether the cores divide a slice's pixels, its pixels and channels, or its channels.
  enum Sharding : uint8_t { Height, Block, Width };
  static constexpr llvm::StringLiteral shardingNames[] = {"height", "block", "width"};

  Sharding sharding = Height;
  /// 0 cuts between rows, and 1 between columns.
  int64_t axis = 0;
  int64_t slices = 1;
  /// How many of its pixels a core of a convolution multiplies at once.
  int64_t blockPixels = 32;
};

/// A convolution or a pooling, channels last.
struct Sliding {
  /// [N, spatial..., C]
  stablehlo::Shape input;
  /// For the spatial axes. A transposed convolution dilates its input.
  stablehlo::Window window;
  int64_t outputs = 0, groups = 1;
  /// The bytes of an element. A pooling has no filter.
  int64_t inputWidth = 0, filterWidth = 0, resultWidth = 0;

  bool isPooling() const { return filterWidth == 0; }
  bool isTransposed() const;
  /// The library does such a 2D convolution as a matrix product, and needs no plan for it.
  bool isPointwise() const;
  /// A 2D convolution's table has room for two bytes a pixel, and takes four for each row.
  bool isTooNarrow() const;
  static constexpr int64_t leastResultColumns = 4;

  stablehlo::Shape result() const;
  /// The library flattens a 2D result to [1, 1, pixels, C], unless it has pooled it in slices.
  stablehlo::Shape givenShape(const WindowPlan &plan) const;
};

int64_t mostSlices(const Sliding &sliding, int64_t axis);

/// Why the library cannot follow a plan, whatever its memory. Null if it can.
const char *findObstacle(const Sliding &sliding, const WindowPlan &plan, const Chip &chip);

int64_t busyCores(const Sliding &sliding, const WindowPlan &plan, const Chip &chip);
int64_t coreBytes(const Sliding &sliding, const WindowPlan &plan, const Chip &chip);

/// `conv3d` takes a block of input channels on each core, and 32 output pixels at a time.
int64_t conv3dCoreBytes(int64_t taps, int64_t channelBlock, int64_t elementWidth);

/// The columns of cores divide a group norm's channels, and the rows its images and their pixels.
struct GroupNormPlan {
  int64_t columns = 1, rows = 1;
  /// A core takes its pixels of an image in so many blocks.
  int64_t blocks = 1;
};

/// `shape` is [N, 1, pixels, C].
const char *findObstacle(llvm::ArrayRef<int64_t> shape, int64_t groups, const GroupNormPlan &plan,
                         const Chip &chip);
/// The rows of tiles that a core has of one image.
int64_t tileRowsOfCore(llvm::ArrayRef<int64_t> shape, const GroupNormPlan &plan);
int64_t coreBytes(llvm::ArrayRef<int64_t> shape, int64_t groups, int64_t elementWidth,
                  const GroupNormPlan &plan);

/// Attention takes `chunk` queries and as many keys at a time.
int64_t attentionCoreBytes(int64_t features, int64_t chunk);

} // namespace faltung::ttnn
