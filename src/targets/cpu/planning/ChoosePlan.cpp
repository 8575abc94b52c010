#include "targets/cpu/planning/ChoosePlan.h"

#include "support/SortStably.h"
#include "targets/cpu/planning/ListAlgorithms.h"
#include "targets/cpu/planning/SizeClass.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// The search for blocks finds a local optimum, so it starts from a small and from a large block.
constexpr int64_t smallBlock = 24, largeBlock = 192;
/// A plan that is this much slower than an earlier one is not worth the second start.
constexpr double hopelessRatio = 1.2;

/// How many plans are tried over a class, and how many of those with other heights.
constexpr size_t finalists = 32, winners = 8;
/// A second height is more code to compile, so it must gain this much.
constexpr double shortRowsRatio = 1.01;
/// A smaller loss is not worth another kernel and another packed filter. The second is for a filter
/// of `largeFilterBytes` or more.
constexpr double toleratedRatio = 1.03, toleratedForLargeFilter = 1.08, largeFilterBytes = 16 << 20;

bool isCheaper(const RatedPlan &a, const RatedPlan &b) { return a.cycles < b.cycles; }

double findToleratedRatio(const ConvProblem &problem, const ConvPlan &best,
                          const ConvPlan &preferred) {
  if (best.forPacking() == preferred.forPacking())
    return toleratedRatio;
  double bytes = problem.countStoredBytes(best);
  return std::lerp(toleratedRatio, toleratedForLargeFilter,
                   std::min(bytes / largeFilterBytes, 1.0));
}

SmallVector<RatedPlan, 0> blockEach(const ConvProblem &problem, const CpuDescription &cpu,
                                    ArrayRef<ConvPlan> algorithms) {
  SmallVector<RatedPlan, 0> plans;
  double least = INFINITY;
  for (const ConvPlan &algorithm : algorithms) {
    if (!problem.method.empty() && algorithm.describeMethod() != problem.method)
      continue;
    RatedPlan rated = chooseBlocks(problem, cpu, algorithm, smallBlock);
    if (rated.cycles <= hopelessRatio * least)
      rated = std::min(rated, chooseBlocks(problem, cpu, algorithm, largeBlock), isCheaper);
    least = std::min(least, rated.cycles);
    plans.push_back(rated);
  }
  return plans;
}

} // namespace

SmallVector<RatedPlan, 0> listPlans(const ConvProblem &problem, const CpuDescription &cpu) {
  return blockEach(problem, cpu, listAlgorithms(problem, cpu));
}

SmallVector<RatedPlan, 0> listPlansForClass(const ConvProblem &problem, const CpuDescription &cpu,
                                            const ConvPlan *preferred) {
  SizeClass sizes(problem.geometry);
  SmallVector<kernel::GeometryAttr> samples = sizes.samples();
  ConvProblem usual = problem, sample = problem;
  usual.geometry = sizes.usual();
  SmallVector<ConvPlan, 0> algorithms = listAlgorithms(usual, cpu);
  // Over a class, which of two like axes has the longer tile is a matter of chance, and would cost
  // a packed filter for each outcome.
  llvm::erase_if(algorithms, [&, all = algorithms](const ConvPlan &plan) {
    ConvPlan sorted = plan;
    sorted.tile = sizes.sortAlongLikeAxes(plan.tile, problem.patterns);
    return sorted != plan && llvm::is_contained(all, sorted);
  });
  SmallVector<RatedPlan, 0> plans = blockEach(usual, cpu, algorithms);
  sortStably(plans, isCheaper);

  // The geometric mean weighs a loss at a small size like one at a large.
  auto rateOverClass = [&](const ConvPlan &plan) {
    RatedPlan rated{plan, plan.shortRows > 1 ? shortRowsRatio : 1};
    for (kernel::GeometryAttr geometry : samples) {
      sample.geometry = geometry;
      rated.cycles *= std::pow(refitBlocks(sample, cpu, plan).cycles, 1.0 / samples.size());
    }
    return rated;
  };
  SmallVector<RatedPlan, 0> tried;
  for (const RatedPlan &rated : ArrayRef(plans).take_front(finalists))
    tried.push_back(rateOverClass(rated.plan));
  sortStably(tried, isCheaper);
  RatedPlan best = tried.front();
  for (const RatedPlan &rated : ArrayRef(tried).take_front(winners))
    for (const ConvPlan &plan : listOtherHeights(usual, cpu, rated.plan))
      best = std::min(best, rateOverClass(plan), isCheaper);
  if (preferred && rateOverClass(*preferred).cycles <=
                       findToleratedRatio(usual, best.plan, *preferred) * best.cycles)
    best.plan = *preferred;
  plans.insert(plans.begin(), {best.plan, plans.front().cycles});
  return plans;
}

} // namespace faltung::cpu
