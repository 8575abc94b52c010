#include "targets/cpu/planning/WinogradTransforms.h"

#include "support/Integers.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <cmath>
#include <numeric>

namespace faltung::cpu {
namespace {

/// The transforms are written out, and hold all their inputs in registers.
constexpr int64_t maxStridedPoints = 16, maxStride = 4;

/// The finite interpolation points; the last point is always infinity. Pairs of opposite sign share
/// their additions. The values are the multiples of 1/8 with the least error growth, so that the
/// input and output transforms are exact in f32.
std::vector<double> finitePoints(int64_t points) {
  switch (points) {
  case 3:
    return {1, -1};
  case 4:
    return {0, 1, -1};
  case 5:
    return {0.375, -0.375, 1.25, -1.25};
  case 6:
    return {0, 0.75, -0.75, 1.375, -1.375};
  case 7:
    return {0.25, -0.25, 0.875, -0.875, 1.75, -1.75};
  default:
    return {0, 0.5, -0.5, 1, -1, 2, -2};
  }
}

/// The coefficients of the product of `x - root` over all roots but the one at `skipped`.
std::vector<double> polynomialOf(const std::vector<double> &roots, size_t skipped) {
  std::vector<double> coefficients(roots.size() + 1, 0);
  coefficients[0] = 1;
  for (size_t root = 0; root < roots.size(); ++root) {
    if (root == skipped)
      continue;
    for (size_t power = roots.size(); power > 0; --power)
      coefficients[power] = coefficients[power - 1] - roots[root] * coefficients[power];
    coefficients[0] *= -roots[root];
  }
  return coefficients;
}

double squaredNorm(const std::vector<double> &row) {
  return std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
}

/// Toom-Cook multiplication by Lagrange interpolation, transposed to give a correlation.
WinogradTransforms derive(int64_t tile, int64_t window, const std::vector<double> &roots) {
  size_t infinity = roots.size();
  WinogradTransforms result;
  result.filter.assign(infinity + 1, std::vector<double>(window, 0));
  result.output.assign(tile, std::vector<double>(infinity + 1, 0));
  for (size_t point = 0; point <= infinity; ++point)
    result.input.push_back(polynomialOf(roots, point));
  for (size_t point = 0; point < infinity; ++point) {
    double denominator = 1;
    for (size_t other = 0; other < infinity; ++other)
      denominator *= other == point ? 1 : roots[point] - roots[other];
    for (int64_t tap = 0; tap < window; ++tap)
      result.filter[point][tap] = std::pow(roots[point], tap) / denominator;
    for (int64_t element = 0; element < tile; ++element)
      result.output[element][point] = std::pow(roots[point], element);
  }
  result.filter[infinity].back() = 1;
  result.output.back()[infinity] = 1;
  return result;
}

double findErrorGrowth(const WinogradTransforms &transforms) {
  double growth = 1;
  for (const std::vector<double> &row : transforms.output) {
    double variance = 0;
    for (int64_t point = 0; point < transforms.points(); ++point)
      variance += std::pow(row[point / transforms.terms], 2) *
                  squaredNorm(transforms.filter[transforms.filterPointOf(point)]) *
                  squaredNorm(transforms.input[point]);
    growth = std::max(growth, std::sqrt(variance / static_cast<double>(transforms.window())));
  }
  return growth;
}

/// Puts the row's values in every `stride`th of `width` columns, from `first` on.
std::vector<double> spread(const std::vector<double> &row, int64_t first, int64_t stride,
                           int64_t width) {
  std::vector<double> whole(width, 0);
  for (int64_t column = first; column < width; column += stride)
    whole[column] = row[column / stride];
  return whole;
}

/// Scales each finite point so that its first tap counts once, and undoes that in the output,
/// whose coefficients are then no longer exact in f32.
void moveScalesToOutput(WinogradTransforms &transforms) {
  for (int64_t point = 0; point + 1 < transforms.points(); ++point) {
    double scale = transforms.filter[point].front();
    for (double &coefficient : transforms.filter[point])
      coefficient /= scale;
    for (std::vector<double> &row : transforms.output)
      row[point] *= scale;
  }
}

/// A set with a tap less is one whose last tap is zero. Only the point at infinity meets the last
/// element, and its weight is that tap.
WinogradTransforms deriveStrided(int64_t tile, int64_t window, int64_t stride) {
  int64_t taps = divideUp(window, stride);
  WinogradTransforms set = derive(tile, taps, finitePoints(tile + taps - 1));
  int64_t shared = std::max<int64_t>(2 * stride - window, 0);
  if (shared > 0)
    moveScalesToOutput(set);
  WinogradTransforms result{.output = set.output, .terms = stride, .sharedTerms = shared};
  result.filter.resize((tile - 1) * (stride - shared) + window);
  for (int64_t point = 0; point < (tile - 1) * stride + window; ++point) {
    int64_t sum = point / stride, first = point % stride;
    result.input.push_back(spread(set.input[sum], first, stride, (tile - 1) * stride + window));
    result.filter[result.filterPointOf(point)] = spread(set.filter[sum], first, stride, window);
  }
  result.errorGrowth = findErrorGrowth(result);
  return result;
}

/// The row of the point -1 is (x² - x) times a polynomial in x², so each pair of inputs cancels.
WinogradTransforms derivePaired(int64_t tile, int64_t window) {
  int64_t points = tile + window - 1;
  std::vector<double> roots =
      points == 6 ? std::vector<double>{0, 1, -1, 1.5, -1.5} : finitePoints(points);
  WinogradTransforms result = derive(tile, window, roots);
  int64_t vanishing = llvm::find(roots, -1) - roots.begin();
  result.input.erase(result.input.begin() + vanishing);
  result.filter.erase(result.filter.begin() + vanishing);
  for (std::vector<double> &row : result.output)
    row.erase(row.begin() + vanishing);
  for (std::vector<double> &row : result.input)
    for (int64_t second = 2; second < points; second += 2)
      row[second - 1] += std::exchange(row[second], 0);
  result.errorGrowth = findErrorGrowth(result);
  return result;
}

} // namespace

const WinogradTransforms *findWinogradTransforms(int64_t tile, int64_t window, int64_t stride) {
  auto exists = [](int64_t m, int64_t r, int64_t s) {
    return m > 1 && r > s && m + divideUp(r, s) - 1 <= maxWinogradPoints &&
           (m - 1) * s + r <= maxStridedPoints;
  };
  static const auto table = [&] {
    std::array<std::array<std::array<WinogradTransforms, maxStridedPoints>, maxWinogradPoints>,
               maxStride>
        all;
    for (int64_t s = 1; s <= maxStride; ++s)
      for (int64_t m = 2; m < maxWinogradPoints; ++m)
        for (int64_t r = s + 1; exists(m, r, s); ++r)
          all[s - 1][m][r] = deriveStrided(m, r, s);
    return all;
  }();
  bool isListed = stride <= maxStride && tile < maxWinogradPoints && window < maxStridedPoints;
  return isListed && exists(tile, window, stride) ? &table[stride - 1][tile][window] : nullptr;
}

const WinogradTransforms *findPairedTransforms(int64_t tile, int64_t window) {
  static const auto table = [] {
    std::vector<WinogradTransforms> all;
    for (int64_t m = 2; m < maxWinogradPoints; m += 2)
      for (int64_t r = 3; m + r - 1 <= maxWinogradPoints; r += 2)
        all.push_back(derivePaired(m, r));
    return all;
  }();
  auto found = llvm::find_if(
      table, [&](auto &known) { return known.tile() == tile && known.window() == window; });
  return found == table.end() ? nullptr : &*found;
}

const WinogradTransforms &getPaddedPairTransforms() {
  // Both outputs share the product of the middle tap with the sum of the elements.
  static const WinogradTransforms transforms = [] {
    WinogradTransforms result{.input = {{0, 1, 1, 0}, {0, 0, 1, 0}, {0, 1, 0, 0}},
                              .filter = {{0, 1, 0}, {0, -1, 1}, {1, -1, 0}},
                              .output = {{1, 1, 0}, {1, 0, 1}}};
    result.errorGrowth = findErrorGrowth(result);
    return result;
  }();
  return transforms;
}

} // namespace faltung::cpu
