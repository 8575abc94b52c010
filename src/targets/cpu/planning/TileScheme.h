#pragma once

#include "kernel/ir/KernelOps.h"
#include "support/Integers.h"
#include "targets/cpu/ir/ConvPlan.h"
#include "targets/cpu/planning/WinogradTransforms.h"

namespace faltung::cpu {

/// The longest tile of any scheme.
inline constexpr int64_t maxWinogradTile = 24;

/// How Winograd computes a tile of outputs along one axis.
///
/// - A dilated axis has a *phase* for each remainder of the position. Within one, the window has no
///   gaps. So has a transposed axis, where each phase takes every so many of the taps.
/// - A long window is *nested*: positions and taps are cut into pieces of one length. The `inner`
///   algorithm multiplies two pieces, and the `outer` one correlates the rows of pieces. For 11
///   taps, F(4, 4) in F(4, 3) takes 42 multiplications for 16 outputs.
/// - A longer one is cut into *runs* of taps, whose products are added up. A run is as long as the
///   tile, so the next run meets the next tile of the input, which is transformed anyway.
///
/// The last piece or run is filled up with taps of zero.
struct TileScheme {
  /// The one with the fewest multiplications, if the axis has any for this tile.
  static std::optional<TileScheme> find(kernel::AxisAttr axis, int64_t tile,
                                        int64_t pattern = NoPattern);

  int64_t points() const { return outer->points() * (inner ? inner->points() : 1); }
  int64_t filterPoints() const { return outer->filterPoints() * (inner ? inner->points() : 1); }
  int64_t sums() const { return divideUp(points(), outer->terms); }
  int64_t runTaps() const { return outer->window() * (inner ? inner->window() : 1); }
  double errorGrowth() const { return outer->errorGrowth * (inner ? inner->errorGrowth : 1); }
  /// The algorithms that it has, the outer one first.
  llvm::SmallVector<const WinogradTransforms *, 2> levels() const;

  int64_t phases = 1;
  /// Of one phase.
  int64_t window = 1;
  int64_t runs = 1;
  const WinogradTransforms *outer = nullptr;
  const WinogradTransforms *inner = nullptr;
};

} // namespace faltung::cpu
