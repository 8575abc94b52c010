#pragma once

#include "targets/cpu/planning/ConvCost.h"

namespace faltung::fit {

/// The plans of one layer that have been timed.
struct Trials {
  cpu::ConvProblem problem;
  cpu::CpuDescription cpu;
  std::vector<std::pair<cpu::ConvPlan, double>> seconds;
};

/// The costs whose estimates follow the times best, mostly among the plans of each layer. Those
/// that the times say little about stay near `own`.
cpu::CoreCosts fitCosts(llvm::ArrayRef<Trials> layers, const cpu::CoreCosts &own);

/// The time of the plan that the planner would choose, over that of the fastest.
double findRegret(const Trials &layer, const cpu::CoreCosts &costs);

/// Each figure is some way above or below, so that the planner finds other plans that could be
/// good.
cpu::CoreCosts perturbCosts(cpu::CoreCosts costs, uint64_t seed);

} // namespace faltung::fit
