#pragma once

#include <cstdint>
#include <vector>

namespace faltung::cpu {

using Matrix = std::vector<std::vector<double>>;

/// The one-dimensional algorithm F(tile, window): `tile` outputs of a correlation are
/// `output · ((filter · taps) ⊙ (input · elements))`, with `tile + window - 1` multiplications.
/// More dimensions apply one such algorithm along each axis.
struct WinogradTransforms {
  Matrix input;
  Matrix filter;
  Matrix output;
  /// How much larger rounding errors are than in the direct sum, for independent random operands.
  double errorGrowth = 1;
};

/// The most multiplications along one axis. Beyond it, f32 loses too much.
inline constexpr int64_t maxWinogradPoints = 8;

/// Needs `tile >= 2`, `window >= 2` and `tile + window - 1 <= maxWinogradPoints`.
const WinogradTransforms &getWinogradTransforms(int64_t tile, int64_t window);

} // namespace faltung::cpu
