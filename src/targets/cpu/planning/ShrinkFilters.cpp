#include "targets/cpu/planning/ShrinkFilters.h"

#include "support/Invariant.h"
#include "support/SortStably.h"

using namespace mlir;

namespace faltung::cpu {

double PlanLadder::lossPerByte(const Rung &from, const Rung &to) {
  return (to.cycles - from.cycles) / static_cast<double>(from.bytes - to.bytes);
}

PlanLadder::PlanLadder(const ConvProblem &problem, ArrayRef<RatedPlan> plans, double runs)
    : runCount(runs) {
  invariant(!plans.empty(), "a convolution has a plan of the method that it was given");
  auto sorted = llvm::to_vector(llvm::make_pointer_range(plans));
  sortStably(sorted, [](auto *a, auto *b) { return a->cycles < b->cycles; });
  for (const RatedPlan *rated : sorted) {
    int64_t bytes = problem.countStoredBytes(rated->plan);
    // A filter that is packed for each use is gone soon after.
    if (!rungs.empty() && (bytes >= rungs.back().bytes || !problem.isFilterPrepared))
      continue;
    Rung next{rated->plan, rated->cycles * runs, bytes};
    while (rungs.size() > 1 &&
           lossPerByte(rungs.end()[-2], rungs.back()) > lossPerByte(rungs.back(), next))
      rungs.pop_back();
    rungs.push_back(std::move(next));
  }
}

SmallVector<RatedPlan, 0> PlanLadder::listRungs() const {
  return llvm::map_to_vector<0>(rungs,
                                [](const Rung &rung) { return RatedPlan{rung.plan, rung.cycles}; });
}

void shrinkFilters(MutableArrayRef<PlanLadder> ladders, int64_t mostSpare) {
  int64_t spare = 0;
  SmallVector<std::pair<double, PlanLadder *>> steps;
  for (PlanLadder &ladder : ladders) {
    spare += ladder.spareBytes();
    for (auto [from, to] : llvm::zip(llvm::drop_begin(ladder.rungs, ladder.taken),
                                     llvm::drop_begin(ladder.rungs, ladder.taken + 1)))
      steps.emplace_back(PlanLadder::lossPerByte(from, to), &ladder);
  }
  sortStably(steps, llvm::less_first());
  for (PlanLadder *ladder : llvm::make_second_range(steps)) {
    if (spare <= mostSpare)
      return;
    spare -= ladder->spareBytes();
    ++ladder->taken;
    spare += ladder->spareBytes();
  }
}

} // namespace faltung::cpu
