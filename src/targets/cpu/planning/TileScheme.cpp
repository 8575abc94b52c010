#include "targets/cpu/planning/TileScheme.h"

namespace faltung::cpu {
namespace {

/// Shorter windows gain nothing from being cut.
constexpr int64_t leastCutWindow = 5;

/// Pieces of 1 are no nesting.
std::optional<TileScheme> cut(TileScheme scheme, int64_t tile, int64_t piece) {
  if (tile % piece != 0)
    return std::nullopt;
  scheme.inner = findWinogradTransforms(piece, piece);
  scheme.outer = findWinogradTransforms(tile / piece, divideUp(scheme.window, piece));
  if (!scheme.outer && scheme.window > tile) {
    scheme.outer = findWinogradTransforms(tile / piece, tile / piece);
    scheme.runs = divideUp(scheme.window, tile);
  }
  return scheme.outer ? std::optional(scheme) : std::nullopt;
}

} // namespace

std::optional<TileScheme> TileScheme::find(kernel::AxisAttr axis, int64_t tile, int64_t pattern) {
  int64_t gap = axis.getInputDilation(), dilation = axis.getWindowDilation();
  int64_t stride = axis.getStride();
  // A phase with fewer taps than another would multiply an infinity by a tap that is not there.
  if ((gap > 1) + (dilation > 1) + (stride > 1) > 1 || axis.getWindow() % gap != 0)
    return std::nullopt;
  TileScheme whole{.phases = gap * dilation, .window = axis.getWindow() / gap};
  whole.outer = pattern == EqualPairs ? findPairedTransforms(tile, whole.window) : nullptr;
  if (pattern == PaddedPair && tile == 2 && whole.window == 3)
    whole.outer = &getPaddedPairTransforms();
  if (!whole.outer)
    whole.outer = findWinogradTransforms(tile, whole.window, stride);
  if (whole.outer)
    return whole;
  if (stride > 1 || whole.window < leastCutWindow || tile > maxWinogradTile)
    return std::nullopt;
  std::optional<TileScheme> best;
  for (int64_t piece = 1; 2 * piece - 1 <= maxWinogradPoints; ++piece)
    if (std::optional<TileScheme> next = cut(whole, tile, piece))
      if (!best || next->points() * next->runs < best->points() * best->runs)
        best = next;
  return best;
}

llvm::SmallVector<const WinogradTransforms *, 2> TileScheme::levels() const {
  llvm::SmallVector<const WinogradTransforms *, 2> all = {outer, inner};
  llvm::erase(all, nullptr);
  return all;
}

} // namespace faltung::cpu
