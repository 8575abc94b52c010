#include "targets/cpu/planning/WinogradTransforms.h"

#include <gtest/gtest.h>

using namespace faltung::cpu;

namespace {

/// The algorithm is bilinear, so it is right if it is for each pair of one tap and one element.
TEST(WinogradTransforms, EachComputesACorrelation) {
  for (int64_t tile = 2; tile < maxWinogradPoints; ++tile) {
    for (int64_t window = 2; tile + window - 1 <= maxWinogradPoints; ++window) {
      const WinogradTransforms &t = getWinogradTransforms(tile, window);
      int64_t points = tile + window - 1;
      for (int64_t pair = 0; pair < tile * window * points; ++pair) {
        int64_t output = pair % tile;
        int64_t tap = pair / tile % window;
        int64_t element = pair / tile / window;
        double sum = 0;
        for (int64_t point = 0; point < points; ++point)
          sum += t.output[output][point] * t.filter[point][tap] * t.input[point][element];
        EXPECT_NEAR(sum, element == output + tap ? 1 : 0, 1e-12) << tile << " " << window;
      }
    }
  }
}

} // namespace
