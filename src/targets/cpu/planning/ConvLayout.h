#pragma once

#include "targets/cpu/ir/ConvPlan.h"
#include "targets/cpu/planning/ConvOperands.h"
#include "targets/cpu/planning/TileScheme.h"

namespace faltung::cpu {

/// Of f32 in a cache line.
inline constexpr int64_t lineElements = 16;

/// An odd number of vectors, so that planes which are used together fall into different cache sets.
int64_t offPowersOfTwo(int64_t elements, int64_t lanes);

/// The lanes for a loop: no more than `most`, nor than a power of two that covers it.
int64_t fitLanes(int64_t extent, int64_t most);

/// How a plan walks one axis.
///
/// With a dilated input, outputs that are `phases` apart use the same taps, and skip the others,
/// which would meet inserted zeros. So output `(step * tile + element) * phases + phase` is
/// computed at `step`. Winograd has such phases for a dilated window too, and a patch for each.
struct AxisLayout {
  /// For a block of one step.
  AxisLayout(kernel::AxisAttr axis, int64_t tile, int64_t pattern);
  /// The usual block decides the form of the patch. Without one, it is a piece of the input.
  AxisLayout(kernel::AxisAttr axis, int64_t tile, int64_t pattern, int64_t block,
             std::optional<int64_t> usualBlock);

  bool isTransformed() const { return tile > 1; }
  /// The taps of zero that fill the window up.
  int64_t countSpareTaps() const { return taps * tileTaps - window; }

  kernel::AxisAttr axis;
  int64_t tile;
  int64_t block;
  /// Only of a transformed axis.
  TileScheme scheme;
  int64_t phases;
  int64_t steps;
  int64_t blocks;
  /// The taps that meet one patch.
  int64_t window;
  /// Winograd's multiplications, and the taps or runs of taps that are summed directly.
  int64_t points = 1;
  int64_t taps;
  /// What is left of the points after their products, and how many go into each but the last.
  int64_t sums = 1;
  int64_t terms = 1;
  /// Those of the transformed filter, since points may share one.
  int64_t filterPoints = 1;
  /// The taps that go into a transformed tile of the filter.
  int64_t tileTaps = 1;
  /// The phases that Winograd has a filter of their own for.
  int64_t filters = 1;

  /// How far the input moves for a step, and for the next tap of a phase.
  int64_t inputPerStep;
  int64_t inputPerTap;
  /// The input position of the patch of the first block, unless each phase has its own.
  int64_t firstInput = 0;
  /// How far apart in the input the neighbours of a patch are.
  int64_t spacing = 1;
  /// Where a stride or a dilation would leave most of the patch unused, it holds a run of `block`
  /// elements for each tap instead of a piece of the input.
  bool isPatchPerTap = false;
  /// The piece of the input that one step reads, and the patch of a block.
  int64_t reach;
  int64_t patch;
  int64_t patchPerStep;
  /// The extent of what the products read, and how far they move in it: the patch, or the tiles
  /// that it was transformed into.
  int64_t grid;
  int64_t gridPerStep;
  int64_t gridPerTap;

private:
  void layOutTiles(int64_t pattern);
  void layOutSums(std::optional<int64_t> usualBlock);
};

/// What the vectors hold when sums become results.
enum class ResultWalk : uint8_t {
  AlongChannels,
  /// Positions along the last axis, whose sums are gathered, or transposed by whole vectors.
  Gathered,
  Transposed
};

/// The sizes that follow from a plan, in elements. The cost model and the generators share them.
///
/// The packed filter is in the order in which a task reads it:
/// `[filter][output block][input block][filter point][panel][tap][channel][column]`. Winograd also
/// needs the *plain* filter, for the sums that it takes directly, which is
/// `[filter][panel][channel][tap][column]` whatever the blocks. It follows the transformed filter,
/// or stands in its place if that is made late, unless it is read in place. Last comes a summary
/// (`FilterSummary.h`), which plans that skip zeros or pair channels have too. The latter end in
/// `[pair of channels][column][2]`.
///
/// Strassen's is `[group][pair of panels][plane][channel][column]`, and then a number for each
/// pair. Its one block of input channels is half of them, since each product takes only so many.
struct ConvLayout {
  ConvLayout(kernel::GeometryAttr geometry, const ConvPlan &plan);

  bool isDepthwise() const {
    return plan.algorithm == Algorithm::Depthwise || plan.algorithm == Algorithm::Sliding;
  }
  bool isWinograd() const { return plan.algorithm == Algorithm::Winograd; }
  bool isStrassen() const { return plan.algorithm == Algorithm::Strassen; }
  /// Whether each sum is written over the transformed input of the point before its first, which
  /// has just been used for the last time, and is still in the cache.
  bool sumsReplaceGrid() const {
    return isWinograd() && inputBlocks == 1 && !plan.transformsFilterLate;
  }
  /// Whether neighbouring tasks, which go to one thread, share their part of the filter. Otherwise
  /// they share their positions, and each layer finds its input in the cache of the core that wrote
  /// it.
  bool sharesFilter() const;
  double getErrorGrowth() const;
  llvm::SmallVector<int64_t, 4> collect(int64_t AxisLayout::*size) const;

  /// Whether the patch is filled by vectors of positions, which are transposed.
  bool transposesInput(bool isPositionsLast) const;
  ResultWalk chooseResultWalk(bool isPositionsLast) const;
  /// How many results along the last axis are written together.
  int64_t resultRun() const { return isWinograd() ? plan.tile.back() : plan.block.back(); }
  /// The outputs of one task, along each of (y..., group, output channel).
  llvm::SmallVector<int64_t> getTaskBox() const;

  const ConvPlan &plan;
  llvm::SmallVector<AxisLayout, 4> axes;
  /// A depthwise convolution is one group with one input channel, and its groups as output
  /// channels.
  int64_t groups;
  /// One for each group, and for each of its phases that has other taps.
  int64_t filters;
  int64_t inputChannels;
  int64_t outputChannels;
  int64_t inputBlocks;
  int64_t outputBlocks;
  int64_t panels;
  int64_t tasks;

  /// Products over all axes.
  int64_t phases = 1;
  int64_t points = 1;
  int64_t filterPoints = 1;
  int64_t sums = 1;
  int64_t taps = 1;
  int64_t tileTaps = 1;
  int64_t tileOutputs = 1;
  int64_t patchPositions = 1;
  int64_t gridPositions = 1;
  int64_t rows = 1;
  /// Those of a matrix product. Strassen has one for each pair.
  int64_t productRows;
  /// The register tiles of a block, and how many of them are short.
  int64_t rowTiles;
  int64_t shortTiles = 0;

  /// The input and the output channels that are transformed together: a cache line where they
  /// fill one, so that it is fetched once, and otherwise a vector.
  int64_t inputWidth;
  int64_t outputWidth;
  /// The channels of a position in the patch and in the grid, with padding. A planar patch has 1.
  int64_t pitch;
  /// If the rows of a block are evenly spaced in the grid, their distance.
  std::optional<int64_t> rowStride;
  /// How much of the transformed input, the sums and the transformed filter one point or
  /// sum uses.
  int64_t gridPlane;
  int64_t sumPlane;
  int64_t filterPlane;

  int64_t panelElements;
  int64_t slabElements;
  /// Of the form that the products read.
  int64_t packedElements;
  /// The panels of all blocks, and the elements that one has in the plain filter for each channel.
  int64_t allPanels;
  int64_t plainRow;
  int64_t plainOffset;
  /// The input channels that one summary covers.
  int64_t summaryBlock;
  int64_t summaryBlocks;
  int64_t summaryOffset;
  /// Of all forms together.
  int64_t storedElements;

private:
  void layOutStrassen();
};

} // namespace faltung::cpu
