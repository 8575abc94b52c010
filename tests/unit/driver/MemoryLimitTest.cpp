#include "driver/MemoryLimit.h"

#include "runtime/Descriptions.h"

#include <gtest/gtest.h>

using namespace faltung;

namespace {

constexpr int64_t mebibyte = 1 << 20, gibibyte = 1 << 30;

TEST(MemoryLimit, OfAMachineLeavesRoomAndMovesInSteps) {
  auto limitWith = [](int64_t held) { return MemoryLimit::ofMachine(16 * gibibyte, held).bytes; };
  EXPECT_EQ(limitWith(0), 15 * gibibyte);
  EXPECT_EQ(limitWith(900 * mebibyte), 15 * gibibyte);
  EXPECT_EQ(limitWith(6 * gibibyte + 1), 9 * gibibyte);
  EXPECT_EQ(limitWith(20 * gibibyte), gibibyte);
}

TEST(MemoryLimit, OneThatIsRoundedUpCanBeTypedBack) {
  for (int64_t bytes = 1; bytes < int64_t{1} << 55; bytes += bytes / 997 + 1) {
    std::string text = runtime::describeBytesRoundedUp(bytes);
    int64_t typed = runtime::parseByteSize(text).value_or(0);
    ASSERT_GE(typed, bytes) << text;
    ASSERT_LE(typed, bytes + bytes / 99) << text;
  }
}

} // namespace
