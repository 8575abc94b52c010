#include "targets/cpu/planning/ChoosePlan.h"
#include "targets/cpu/planning/ShrinkFilters.h"

#include "kernel/ir/KernelOps.h"

#include <gtest/gtest.h>
#include <set>

using namespace faltung;
using namespace faltung::cpu;

namespace {

/// Of a tile in the plan for a narrow 3x3x3 layer. The direct algorithm has one.
int64_t countPoints(double transformSlots) {
  mlir::MLIRContext context;
  context.loadDialect<kernel::KernelDialect>();
  auto axis = kernel::AxisAttr::get(&context, 48, 48, 3, 1, 1, 1, 1);
  ConvProblem problem{.geometry =
                          kernel::GeometryAttr::get(&context, 1, 32, 32, {axis, axis, axis})};
  CpuDescription cpu = *findCpu("x86-64-v4");
  cpu.costs.inputTransformSlots = cpu.costs.outputTransformSlots = transformSlots;
  ConvPlan plan = PlanLadder(problem, listPlans(problem, cpu), 1).plan();
  return ConvLayout(problem.geometry, plan).points;
}

TEST(ChoosePlan, TransformsLessWhereThatCostsMore) {
  EXPECT_GT(countPoints(1), countPoints(20));
  EXPECT_GT(countPoints(20), 1);
  EXPECT_EQ(countPoints(1000), 1);
}

TEST(ChoosePlan, ListsEveryMethodThatFitsWithItsEstimate) {
  mlir::MLIRContext context;
  context.loadDialect<kernel::KernelDialect>();
  auto axis = kernel::AxisAttr::get(&context, 48, 48, 3, 1, 1, 1, 1);
  ConvProblem problem{.geometry = kernel::GeometryAttr::get(&context, 1, 32, 32, {axis, axis})};
  CpuDescription cpu = *findCpu("x86-64-v3");
  std::set<std::string> methods;
  for (const auto &[plan, cycles] : listPlans(problem, cpu)) {
    methods.insert(plan.describeMethod());
    EXPECT_EQ(cycles, ratePlan(problem, ConvLayout(problem.geometry, plan), cpu));
  }
  EXPECT_EQ(methods,
            (std::set<std::string>{"direct", "direct, writes from registers", "winograd"}));
}

} // namespace
