#pragma once

#include "targets/cpu/ir/ConvPlan.h"
#include "targets/cpu/planning/ConvOperands.h"

namespace faltung::cpu {

/// An odd number of vectors, so that planes which are used together fall into different cache sets.
int64_t offPowersOfTwo(int64_t elements, int64_t lanes);

/// The lanes for a loop: no more than `most`, nor than a power of two that covers it.
int64_t fitLanes(int64_t extent, int64_t most);

/// How a plan walks one axis.
///
/// With a dilated input, outputs that are `phases` apart use the same taps, and skip the others,
/// which would meet inserted zeros. So output `(step * tile + element) * phases + phase` is
/// computed at `step`.
struct AxisLayout {
  AxisLayout(kernel::AxisAttr axis, int64_t tile, int64_t block);
  /// The usual block decides the form of the patch. Without one, it is a piece of the input.
  AxisLayout(kernel::AxisAttr axis, int64_t tile, int64_t block, std::optional<int64_t> usualBlock);

  bool isTransformed() const { return tile > 1; }

  kernel::AxisAttr axis;
  int64_t tile;
  int64_t block;
  int64_t phases;
  int64_t steps;
  int64_t blocks;
  /// Winograd's multiplications, and the taps that are summed directly. One of the two is 1.
  int64_t points;
  int64_t taps;
  /// The taps that go into a transformed tile of the filter.
  int64_t tileTaps;

  /// How far the input moves for a step, and for the next tap of a phase.
  int64_t inputPerStep;
  int64_t inputPerTap;
  /// The input position of the patch of the first block.
  int64_t firstInput;
  /// Where a stride or a dilation would leave most of the patch unused, it holds a run of `block`
  /// elements for each tap instead of a piece of the input.
  bool isPatchPerTap;
  /// The piece of the input that one step reads, and the patch of a block.
  int64_t reach;
  int64_t patch;
  /// The extent of what the products read, and how far they move in it: the patch, or the tiles
  /// that it was transformed into.
  int64_t grid;
  int64_t gridPerStep;
  int64_t gridPerTap;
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
/// `[group][output block][input block][point][panel][tap][channel][column]`. Winograd also needs
/// the *plain* filter, for the sums that it takes directly, which is
/// `[group][panel][channel][tap][column]` whatever the tiles and blocks. It follows the transformed
/// filter, or stands in its place if that is made late. Last comes a summary (`FilterSummary.h`).
struct ConvLayout {
  ConvLayout(kernel::GeometryAttr geometry, const ConvPlan &plan);

  bool isDepthwise() const {
    return plan.algorithm == Algorithm::Depthwise || plan.algorithm == Algorithm::Sliding;
  }
  bool isWinograd() const { return plan.algorithm == Algorithm::Winograd; }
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
  int64_t inputChannels;
  int64_t outputChannels;
  int64_t inputBlocks;
  int64_t outputBlocks;
  int64_t panels;
  int64_t tasks;

  /// Products over all axes.
  int64_t phases = 1;
  int64_t points = 1;
  int64_t taps = 1;
  int64_t tileTaps = 1;
  int64_t tileOutputs = 1;
  int64_t patchPositions = 1;
  int64_t gridPositions = 1;
  int64_t rows = 1;
  /// The register tiles of a block, and how many of them are short.
  int64_t rowTiles;
  int64_t shortTiles = 0;

  /// The channels of a position in the patch and in the grid, with padding. A planar patch has 1.
  int64_t pitch;
  /// If the rows of a block are evenly spaced in the grid, their distance.
  std::optional<int64_t> rowStride;
  /// How much of the transformed input, the sums and the transformed filter one point uses.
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
  int64_t summaryOffset;
  /// Of all forms together.
  int64_t storedElements;
};

} // namespace faltung::cpu
