#include "targets/cpu/planning/ShrinkFilters.h"

#include "targets/cpu/planning/ChoosePlan.h"

#include <gtest/gtest.h>

using namespace faltung;
using namespace faltung::cpu;

namespace {

class ShrinkFilters : public testing::Test {
protected:
  ShrinkFilters() { context.loadDialect<kernel::KernelDialect>(); }

  /// Of a 3x3 layer with 128 channels.
  PlanLadder ladderFor(double runs) {
    auto axis = kernel::AxisAttr::get(&context, 48, 48, 3, 1, 1, 1, 1);
    ConvProblem problem{.geometry = kernel::GeometryAttr::get(&context, 1, 128, 128, {axis, axis})};
    return {problem, listPlans(problem, *findCpu("x86-64-v3")), runs};
  }

  mlir::MLIRContext context;
};

TEST_F(ShrinkFilters, TakesFromTheLayerThatLosesLeast) {
  PlanLadder fastest = ladderFor(1);
  ASSERT_GT(fastest.spareBytes(), 0);
  llvm::SmallVector<PlanLadder> ladders{ladderFor(1000), fastest};
  shrinkFilters(ladders, 2 * fastest.spareBytes());
  EXPECT_EQ(ladders[1].plan(), fastest.plan());
  shrinkFilters(ladders, 2 * fastest.spareBytes() - 1);
  EXPECT_EQ(ladders[0].plan(), fastest.plan());
  EXPECT_LT(ladders[1].spareBytes(), fastest.spareBytes());
  EXPECT_GT(ladders[1].cycles(), fastest.cycles());
}

TEST_F(ShrinkFilters, GoesAllTheWayIfItMust) {
  llvm::SmallVector<PlanLadder> ladders{ladderFor(1000), ladderFor(1)};
  shrinkFilters(ladders, 0);
  EXPECT_EQ(ladders[0].spareBytes() + ladders[1].spareBytes(), 0);
}

} // namespace
