#pragma once

#include "targets/cpu/planning/ChooseBlocks.h"

namespace faltung::cpu {

/// Each plan of `listAlgorithms` with the best blocks that were found for it, and its `ratePlan`.
llvm::SmallVector<RatedPlan, 0> listPlans(const ConvProblem &problem, const CpuDescription &cpu);

/// The same for the usual member of the problem's `SizeClass`. The plan that is best over the whole
/// class gets the lowest estimate, or `preferred`, a plan for another class, if it is nearly as
/// good.
llvm::SmallVector<RatedPlan, 0>
listPlansForClass(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan *preferred);

} // namespace faltung::cpu
