#include "targets/cpu/planning/WinogradTransforms.h"

#include <gtest/gtest.h>

using namespace faltung::cpu;

namespace {

/// The algorithm is bilinear, so it is right if it is for each pair of one tap and one element.
void expectCorrelation(const WinogradTransforms &t, int64_t stride) {
  int64_t elements = (t.tile() - 1) * stride + t.window();
  for (int64_t pair = 0; pair < t.tile() * t.window() * elements; ++pair) {
    int64_t output = pair % t.tile();
    int64_t tap = pair / t.tile() % t.window();
    int64_t element = pair / t.tile() / t.window();
    double sum = 0;
    for (int64_t point = 0; point < t.points(); ++point)
      sum += t.output[output][point / t.terms] * t.filter[t.filterPointOf(point)][tap] *
             t.input[point][element];
    EXPECT_NEAR(sum, element == output * stride + tap ? 1 : 0, 1e-12)
        << t.tile() << " " << t.window() << " " << stride;
  }
}

TEST(WinogradTransforms, EachComputesACorrelation) {
  for (int64_t stride = 1; stride <= 4; ++stride) {
    for (int64_t tile = 2; tile <= 3 || findWinogradTransforms(tile, stride + 1, stride); ++tile) {
      ASSERT_TRUE(findWinogradTransforms(tile, stride + 1, stride));
      for (int64_t window = stride + 1; findWinogradTransforms(tile, window, stride); ++window)
        expectCorrelation(*findWinogradTransforms(tile, window, stride), stride);
    }
  }
}

TEST(WinogradTransforms, TheSetsOfAStrideShareTheirSums) {
  const WinogradTransforms &t = *findWinogradTransforms(4, 3, 2);
  EXPECT_EQ(t.points(), 9);
  EXPECT_EQ(t.sums(), 5);
}

TEST(WinogradTransforms, ASetOfOneTapHasOneWeight) {
  EXPECT_EQ(findWinogradTransforms(4, 3, 2)->filterPoints(), 5 + 1);
  EXPECT_EQ(findWinogradTransforms(3, 5, 4)->filterPoints(), 4 + 3);
  EXPECT_EQ(findWinogradTransforms(4, 4, 2)->filterPoints(), 5 + 5);
}

TEST(WinogradTransforms, PairedOnesNeedAPointLess) {
  for (auto [tile, window] : {std::pair(2, 3), {4, 3}, {6, 3}, {2, 5}, {4, 5}, {2, 7}}) {
    const WinogradTransforms &t = *findPairedTransforms(tile, window);
    EXPECT_EQ(t.points(), tile + window - 2);
    for (int64_t pair = 0; pair < t.tile() * t.window() * t.elements(); ++pair) {
      int64_t output = pair % tile;
      int64_t tap = pair / tile % window;
      int64_t source = pair / tile / window;
      double sum = 0;
      for (int64_t point = 0; point < t.points(); ++point)
        for (int64_t element = 0; element < t.elements(); ++element)
          if ((element + 1) / 2 == source)
            sum += t.output[output][point] * t.filter[point][tap] * t.input[point][element];
      EXPECT_NEAR(sum, (output + tap + 1) / 2 == source ? 1 : 0, 1e-12) << tile << " " << window;
    }
  }
}

} // namespace
