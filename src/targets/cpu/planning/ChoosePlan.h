#pragma once

#include "targets/cpu/planning/ConvCost.h"

namespace faltung::cpu {

/// The plan with the least estimated time, of those that are accurate enough.
ConvPlan choosePlan(const ConvProblem &problem, const CpuDescription &cpu);

} // namespace faltung::cpu
