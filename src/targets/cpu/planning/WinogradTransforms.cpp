#include "targets/cpu/planning/WinogradTransforms.h"

#include "support/Invariant.h"

#include <array>
#include <cmath>
#include <numeric>

namespace faltung::cpu {
namespace {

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
WinogradTransforms derive(int64_t tile, int64_t window) {
  std::vector<double> roots = finitePoints(tile + window - 1);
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

  for (const std::vector<double> &row : result.output) {
    double variance = 0;
    for (size_t point = 0; point <= infinity; ++point)
      variance += row[point] * row[point] * squaredNorm(result.filter[point]) *
                  squaredNorm(result.input[point]);
    result.errorGrowth =
        std::max(result.errorGrowth, std::sqrt(variance / static_cast<double>(window)));
  }
  return result;
}

} // namespace

const WinogradTransforms &getWinogradTransforms(int64_t tile, int64_t window) {
  static const auto table = [] {
    std::array<std::array<WinogradTransforms, maxWinogradPoints>, maxWinogradPoints> all;
    for (int64_t m = 2; m < maxWinogradPoints; ++m)
      for (int64_t r = 2; m + r - 1 <= maxWinogradPoints; ++r)
        all[m][r] = derive(m, r);
    return all;
  }();
  invariant(tile >= 2 && window >= 2 && tile + window - 1 <= maxWinogradPoints,
            "a tile and its window have Winograd transforms");
  return table[tile][window];
}

} // namespace faltung::cpu
