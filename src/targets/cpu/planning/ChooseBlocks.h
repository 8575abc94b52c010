#pragma once

#include "targets/cpu/planning/ConvCost.h"

namespace faltung::cpu {

/// The height of a register tile, at most.
inline constexpr int64_t maxRows = 14;

struct RatedPlan {
  ConvPlan plan;
  double cycles;
};

/// Completes a plan from `listAlgorithms`. It starts from blocks of about `positions` positions,
/// and changes one or two sizes at a time for as long as the estimate falls.
RatedPlan chooseBlocks(const ConvProblem &problem, const CpuDescription &cpu,
                       const ConvPlan &algorithm, int64_t positions);

/// The plan with the tallest register tile, alone and with each short one that is worth trying.
llvm::SmallVector<ConvPlan, 0> listOtherHeights(const ConvProblem &problem,
                                                const CpuDescription &cpu, const ConvPlan &plan);

/// Gives a plan that was made for another size the blocks for this one. It keeps its kernel and its
/// packed filter.
RatedPlan refitBlocks(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &usual);

/// The rows of `vectors` sums each that the registers hold, beside a row of the filter.
int64_t fitRows(const CpuDescription &cpu, int64_t vectors, int64_t most);

} // namespace faltung::cpu
