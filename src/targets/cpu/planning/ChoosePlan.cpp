#include "targets/cpu/planning/ChoosePlan.h"

#include "targets/cpu/planning/ListAlgorithms.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// The search for blocks finds a local optimum, so it starts from a small and from a large block.
constexpr int64_t smallBlock = 24, largeBlock = 192;
/// A plan that is this much slower than an earlier one is not worth the second start.
constexpr double hopelessRatio = 1.2;

bool isCheaper(const RatedPlan &a, const RatedPlan &b) { return a.cycles < b.cycles; }

} // namespace

SmallVector<RatedPlan, 0> listPlans(const ConvProblem &problem, const CpuDescription &cpu) {
  SmallVector<RatedPlan, 0> plans;
  double least = INFINITY;
  for (const ConvPlan &algorithm : listAlgorithms(problem, cpu)) {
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

} // namespace faltung::cpu
