// Why a convolution has its plan, in lines for people.
#pragma once

#include "targets/cpu/planning/Planner.h"

namespace faltung::cpu {

/// Where the plan at the top of the ladder came from, and how the next best compare with it.
std::vector<std::string> explainChoice(const ConvProblem &problem, const Origin &origin,
                                       const PlanLadder &ladder);

/// What rules out Winograd, the sliding algorithm or a short cut, where `plan` might have had it.
std::vector<std::string> explainExclusions(kernel::ConvOp conv, const ConvProblem &problem,
                                           const Origin &origin, const ConvPlan &plan);

/// The lines travel in the op's location, which reaches its dispatch and changes no kernel.
void attachReasons(kernel::ConvOp conv, llvm::ArrayRef<std::string> reasons);
std::vector<std::string> readReasons(mlir::Location location);

} // namespace faltung::cpu
