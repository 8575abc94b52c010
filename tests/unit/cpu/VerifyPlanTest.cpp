#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/ChoosePlan.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace mlir;
using namespace faltung::kernel;
using namespace faltung::cpu;

namespace {

class Drawer {
public:
  explicit Drawer(MLIRContext *context) : context(context) {}

  int64_t pick(ArrayRef<int64_t> choices) { return choices[random() % choices.size()]; }

  GeometryAttr drawGeometry() {
    SmallVector<AxisAttr> axes;
    for (int64_t count = pick({1, 2}); count > 0; --count) {
      int64_t size = pick({1, 3, 17, 60, 1000});
      axes.push_back(AxisAttr::get(context, size, size, pick({1, 2, 3, 3, 7}), pick({1, 1, 1, 2}),
                                   pick({0, 1}), pick({1, 1, 1, 1, 3}), pick({1, 1, 1, 2})));
    }
    if (pick({0, 0, 0, 1}))
      return GeometryAttr::get(context, pick({2, 19, 300}), 1, 1, axes);
    return GeometryAttr::get(context, pick({1, 1, 3}), pick({1, 3, 20, 64, 2500}),
                             pick({1, 2, 21, 96, 2100}), axes);
  }

private:
  MLIRContext *context;
  std::mt19937 random{7}; // NOLINT(bugprone-random-generator-seed)
};

// Or a model would be refused for a plan that its user never wrote.
TEST(VerifyPlan, AcceptsAllThatThePlannerLists) {
  MLIRContext context;
  context.loadDialect<KernelDialect, CpuDialect>();
  OpBuilder builder(&context);
  Drawer drawer(&context);
  std::set<Algorithm> seen;
  int sparsePlans = 0, pairedPlans = 0;
  for (int trial = 0; trial < 120; ++trial) {
    FloatType type =
        drawer.pick({0, 0, 1}) ? FloatType(builder.getF64Type()) : builder.getF32Type();
    auto order = static_cast<MemoryOrder>(drawer.pick({0, 0, 1}));
    ConvProblem problem{.geometry = drawer.drawGeometry(),
                        .elementBytes = getStorageBytes(type),
                        .inputOrder = order,
                        .isInputPlain = order == MemoryOrder::ChannelsLast,
                        .expectsZeros = type.isF32(),
                        .allowsFastAlgorithms = type.isF32()};
    CpuDescription cpu = *findCpu(std::array{"x86-64-v2", "x86-64-v3", "znver4"}[trial % 3]);
    problem.canPairChannels =
        type.isF32() && trial % 2 == 0 && problem.geometry.getInputChannels() % 2 == 0;
    for (const RatedPlan &rated : listPlans(problem, cpu)) {
      auto plan = cast<PlanAttrInterface>(PlanAttr::get(&context, rated.plan));
      int64_t elements = ConvLayout(problem.geometry, rated.plan).storedElements;
      Type weights = rated.plan.pairsChannels ? builder.getBF16Type() : type;
      OwningOpRef pack = PackFilterOp::create(builder, builder.getUnknownLoc(),
                                              RankedTensorType::get({elements}, weights),
                                              problem.geometry, false, plan);
      ASSERT_TRUE(succeeded(plan.verifyUse(*pack))) << trial << ": " << rated.plan.describe();
      seen.insert(rated.plan.algorithm);
      sparsePlans += rated.plan.skipsZeros() ? 1 : 0;
      pairedPlans += rated.plan.pairsChannels ? 1 : 0;
    }
  }
  EXPECT_EQ(seen.size(), 5U);
  EXPECT_GT(sparsePlans, 0);
  EXPECT_GT(pairedPlans, 0);
}

} // namespace
