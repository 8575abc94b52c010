#pragma once

#include "targets/cpu/planning/ConvCost.h"

namespace faltung::cpu {

/// A plan for each algorithm, short cut, Winograd tile and width of registers that suits the
/// problem and is accurate enough. There is at least one. Their blocks are yet to be chosen.
llvm::SmallVector<ConvPlan, 0> listAlgorithms(const ConvProblem &problem,
                                              const CpuDescription &cpu);

} // namespace faltung::cpu
