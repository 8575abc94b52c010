#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace faltung::cpu {

enum class Algorithm : uint8_t {
  /// Positions by output channels, as a matrix product over taps and input channels.
  Direct,
  /// The same product for each point of a transformed tile.
  Winograd,
  /// One channel to a group: vectors hold groups.
  Depthwise,
  /// Too few output channels to fill a vector: vectors hold input channels.
  InnerProduct,
  /// Depthwise with no scratch memory: `rows` outputs along the last axis share their inputs.
  Sliding,
  /// One tap: seven products of half the rows, inputs and outputs, where Direct has eight.
  Strassen
};

/// The products that Strassen's algorithm takes, and the planes that it keeps of either factor.
inline constexpr int64_t strassenProducts = 7, strassenPlanes = 8;

/// What Winograd may count on in the input along one axis.
enum InputPattern : uint8_t {
  NoPattern = 1,
  /// Each element is there twice, as after a nearest upsampling.
  EqualPairs,
  /// There are two elements, under a window of three that has a zero on either side.
  PaddedPair
};

/// The bits of a word, each of which says whether an input is zero.
inline constexpr int64_t maxSparseDepth = 64;

llvm::StringRef stringifyAlgorithm(Algorithm algorithm);
std::optional<Algorithm> symbolizeAlgorithm(llvm::StringRef name);

/// How a convolution is computed. A task takes a block of positions and output channels; for each
/// block of input channels it copies the patch of the input that it needs into its scratch memory,
/// and adds products to its sums, `rows` by `columns` at a time in registers.
/// `VerifyPlan.cpp` says which plans are valid.
struct ConvPlan {
  Algorithm algorithm = Algorithm::Direct;
  /// For each axis, the outputs in a Winograd tile; 1 where the axis is summed directly.
  llvm::SmallVector<int64_t, 4> tile;
  /// For each axis, an `InputPattern`. It is empty if none has one.
  llvm::SmallVector<int64_t, 4> pattern;
  /// For each axis, the tiles in a block.
  llvm::SmallVector<int64_t, 4> block;
  /// The block that the kernel is laid out for, unless that is `block`. See `ScratchRoom`.
  llvm::SmallVector<int64_t, 4> usualBlock;
  int64_t inputBlock = 1;
  int64_t outputBlock = 1;
  int64_t rows = 1;
  /// If it is more than 1, the last register tiles of a block have this many rows, as far as the
  /// rest of its rows allows.
  int64_t shortRows = 1;
  int64_t columns = 1;
  /// The rows in registers where a Winograd plan takes sums directly.
  int64_t directRows = 1;
  /// The elements that the rest of the kernel handles at once.
  int64_t lanes = 1;
  /// The input channels in one turn of the innermost loop.
  int64_t unroll = 1;
  /// If these are more than 1, a direct plan skips the inputs that are zero. It then sums one row
  /// of so many columns at a time, over so many channels. See `SparseProducts.h`.
  int64_t sparseColumns = 1;
  int64_t sparseDepth = 1;
  /// Whether each task transforms the part of the filter that it uses. The packed filter is then no
  /// larger than the original.
  bool transformsFilterLate = false;
  /// Whether such a task reads the model's own tensor, so that the packed filter is only a summary.
  bool readsFilterInPlace = false;
  /// Whether the products read the input where it is, with no patch.
  bool readsInPlace = false;
  /// Whether the patch has a plane for each channel, as a channels-first input does.
  bool hasPlanarPatch = false;
  /// Whether the output region is applied to the registers. There is then one block of input
  /// channels.
  bool writesFromRegisters = false;
  /// Whether a tile's rows then meet all panels before the next rows do, and so are written in
  /// order.
  bool finishesRows = false;
  /// Whether each product takes two neighbouring input channels of bf16. The patch then stays bf16,
  /// and the filter has a pair in each column.
  bool pairsChannels = false;
  /// Whether the filter is too large to stay in the cache, so that it is prefetched.
  bool streamsFilter = false;
  /// The same for the transformed input and the sums: by the products, and by the transforms.
  bool streamsScratch = false;
  bool streamsTiles = false;
  /// The same for a channels-last input that is copied into the patch.
  bool streamsInput = false;
  /// The same for channels-last results that do not come from registers.
  bool streamsResults = false;
  /// Whether those two are fetched during the products: the next task's input, and these results.
  bool looksAhead = false;
  /// Whether results that come from registers go to the thread's own buffer, as within a chain.
  /// Otherwise their lines are prefetched.
  bool ownsResults = false;
  /// Results of this many bytes or more, in all, are written past the caches. 1 for none.
  int64_t uncachedFrom = 1;

  bool operator==(const ConvPlan &) const = default;

  bool skipsZeros() const { return sparseColumns > 1; }
  bool hasResultsInRegisters() const {
    return writesFromRegisters || algorithm == Algorithm::Sliding;
  }
  int64_t countChannelsPerProduct() const { return pairsChannels ? 2 : 1; }
  /// Whether the packed filter ends with a number for each panel. See `emitPanelSummary`.
  bool summarizesPanels() const { return skipsZeros() || pairsChannels; }
  /// Strassen's panels come in pairs, which count as one.
  int64_t getPanelWidth() const { return algorithm == Algorithm::Strassen ? 2 * columns : columns; }

  /// The plan as its kernel has it, for the usual block.
  ConvPlan forUsualBlock() const;
  /// Only what the packed filter depends on.
  ConvPlan forPacking() const;

  /// For people: "winograd 2x4x4, 6x64", or "direct, 6x16, reads in place".
  std::string describe() const;
  /// The same without sizes: "winograd", or "direct, reads in place".
  std::string describeMethod() const;
};

} // namespace faltung::cpu
