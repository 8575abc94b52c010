#include "targets/cpu/schedule/PackArena.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

namespace faltung::cpu {
namespace {

std::vector<Lifetime> drawBuffers(unsigned seed, int64_t count, int64_t longestLife) {
  std::mt19937 random(seed);
  std::vector<Lifetime> buffers;
  for (int64_t time = 0; time < count; ++time) {
    auto bytes = static_cast<int64_t>(random() % (int64_t{1} << random() % 20));
    buffers.push_back({bytes, time, time + static_cast<int64_t>(random() % longestLife)});
  }
  return buffers;
}

/// The most bytes that are needed at one time, which no layout can beat.
int64_t findPeak(const std::vector<Lifetime> &buffers) {
  std::map<int64_t, int64_t> changes;
  for (const Lifetime &buffer : buffers) {
    changes[buffer.first] += buffer.bytes;
    changes[buffer.last + 1] -= buffer.bytes;
  }
  int64_t live = 0, peak = 0;
  for (auto [time, change] : changes)
    peak = std::max(peak, live += change);
  return peak;
}

void expectSound(const std::vector<Lifetime> &buffers, const ArenaLayout &layout) {
  for (size_t a = 0; a < buffers.size(); ++a) {
    int64_t begin = layout.offsets[a], end = begin + buffers[a].bytes;
    ASSERT_TRUE(begin >= 0 && begin % 64 == 0 && end <= layout.bytes);
    for (size_t b = a + 1; b < buffers.size() && buffers[b].first <= buffers[a].last; ++b)
      ASSERT_GE(std::max(begin, layout.offsets[b]),
                std::min(end, layout.offsets[b] + buffers[b].bytes));
  }
}

TEST(PackArena, KeepsLiveBuffersApartAndWastesLittle) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::vector<Lifetime> buffers = drawBuffers(seed, 200, 12);
    ArenaLayout layout = packArena(buffers);
    expectSound(buffers, layout);
    EXPECT_LE(layout.bytes, findPeak(buffers) * 5 / 4) << "seed " << seed;
  }
}

TEST(PackArena, CopesWithThousandsOfBuffersAtOnce) {
  std::vector<Lifetime> buffers = drawBuffers(1, 5000, 2000);
  ArenaLayout layout = packArena(buffers);
  expectSound(buffers, layout);
  EXPECT_LE(layout.bytes, findPeak(buffers) * 5 / 4);
}

TEST(PackArena, GivesBuffersThatTakeTurnsOneMiddle) {
  ArenaLayout layout = packArena({{4096, 0, 1}, {2048, 1, 2}, {1024, 2, 3}, {512, 3, 4}});
  EXPECT_EQ(layout.offsets, (std::vector<int64_t>{0, 4096, 1536, 4864}));
}

TEST(PackArena, PutsWhatFitsNoMiddleIntoAGap) {
  ArenaLayout layout = packArena({{4096, 0, 1}, {2048, 1, 2}, {512, 2, 3}, {1024, 3, 4}});
  EXPECT_EQ(layout.offsets, (std::vector<int64_t>{0, 4096, 0, 1536}));
  EXPECT_EQ(layout.bytes, 6144);
}

TEST(PackArena, SpendsLittleMemoryOnThat) {
  constexpr int64_t unit = 2 << 20;
  ArenaLayout layout = packArena({{8 * unit, 0, 0}, {unit, 1, 1}, {unit, 1, 1}});
  EXPECT_EQ(layout.bytes, 8 * unit);
}

TEST(PackArena, ReachesBeyondFourGigabytes) {
  constexpr int64_t size = int64_t{5} << 30;
  ArenaLayout layout = packArena({{size, 0, 1}, {size, 1, 2}, {size, 2, 3}});
  EXPECT_EQ(layout.offsets, (std::vector<int64_t>{0, size, 0}));
  EXPECT_EQ(layout.bytes, 2 * size);
}

} // namespace
} // namespace faltung::cpu
