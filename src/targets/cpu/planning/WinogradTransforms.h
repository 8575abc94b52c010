#pragma once

#include <cstdint>
#include <vector>

namespace faltung::cpu {

using Matrix = std::vector<std::vector<double>>;

/// The one-dimensional algorithm F(tile, window): `tile` outputs of a correlation are
/// `output · ((filter · taps) ⊙ (input · elements))`, with `tile + window - 1` multiplications.
/// More dimensions apply one such algorithm along each axis.
///
/// With a stride, the taps that are a stride apart meet elements that are as far apart. Each such
/// set is a correlation with a shorter window, and has points of its own. All sets interpolate at
/// the same places, so their products are added up before the output transform: point `p` is a term
/// of sum `p / terms`. A set with a tap less has no term in the last sum.
///
/// A set of one tap has the same weight in all sums. Those are the last `sharedTerms` of each sum,
/// and their rows of `filter` stand once, after all others.
struct WinogradTransforms {
  Matrix input;
  Matrix filter;
  Matrix output;
  /// How much larger rounding errors are than in the direct sum, for independent random operands.
  double errorGrowth = 1;
  int64_t terms = 1;
  int64_t sharedTerms = 0;

  int64_t tile() const { return std::ssize(output); }
  int64_t window() const { return std::ssize(filter.front()); }
  /// Of the input. No other side of a matrix is longer.
  int64_t elements() const { return std::ssize(input.front()); }
  int64_t points() const { return std::ssize(input); }
  int64_t sums() const { return std::ssize(output.front()); }
  int64_t filterPoints() const { return std::ssize(filter); }
  /// The row of `filter` that a point is multiplied by.
  int64_t filterPointOf(int64_t point) const {
    int64_t own = terms - sharedTerms, term = point % terms;
    return (term < own ? point / terms : sums() - 1) * own + term;
  }
};

/// The most multiplications of one correlation. Beyond it, f32 loses too much.
inline constexpr int64_t maxWinogradPoints = 8;

/// Null if there are none: the tile must be above 1, the window above the stride, and the points
/// few enough.
const WinogradTransforms *findWinogradTransforms(int64_t tile, int64_t window, int64_t stride = 1);

/// For elements that are equal in pairs from the second on, as after a nearest upsampling. These
/// need one point less. There are some for even tiles and odd windows.
const WinogradTransforms *findPairedTransforms(int64_t tile, int64_t window);

/// F(2, 3) where the first and the last element are zero, with three points.
const WinogradTransforms &getPaddedPairTransforms();

} // namespace faltung::cpu
