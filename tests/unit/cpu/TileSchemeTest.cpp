#include "targets/cpu/planning/TileScheme.h"

#include <gtest/gtest.h>

using namespace faltung;
using namespace faltung::cpu;

namespace {

class TileSchemeTest : public testing::Test {
protected:
  TileSchemeTest() { context.loadDialect<kernel::KernelDialect>(); }

  /// The multiplications for one tile, or 0 if there is no scheme.
  int64_t count(int64_t tile, int64_t window, int64_t stride = 1, int64_t gap = 1,
                int64_t dilation = 1) {
    auto scheme = TileScheme::find(
        kernel::AxisAttr::get(&context, 100, 100, window, stride, 0, gap, dilation), tile);
    return scheme ? scheme->points() * scheme->runs : 0;
  }

  mlir::MLIRContext context;
};

TEST_F(TileSchemeTest, StridesAndDilationsLeaveShorterWindows) {
  EXPECT_EQ(count(4, 3), 6);
  EXPECT_EQ(count(4, 3, /*stride=*/2), 5 + 4);
  EXPECT_EQ(count(4, 3, 1, 1, /*dilation=*/5), 6);
  EXPECT_EQ(count(4, 8, 1, /*gap=*/4), 5);
}

TEST_F(TileSchemeTest, LongWindowsAreNestedOrCutIntoRuns) {
  EXPECT_EQ(count(16, 11), 7 * 6);
  EXPECT_EQ(count(4, 65), 7 * 17);
  EXPECT_EQ(count(16, 65), 7 * 7 * 5);
}

TEST_F(TileSchemeTest, HasNoneWhereNothingIsShared) {
  EXPECT_EQ(count(4, 2, /*stride=*/2), 0);
  EXPECT_EQ(count(4, 2, 1, /*gap=*/2), 0);
  EXPECT_EQ(count(4, 5, 1, /*gap=*/2), 0);
  EXPECT_EQ(count(4, 5, /*stride=*/2, 1, /*dilation=*/3), 0);
  EXPECT_EQ(count(7, 3), 0);
}

} // namespace
