#pragma once

#include "support/Store.h"
#include "targets/cpu/planning/ConvCost.h"

namespace faltung::cpu {

struct TimedPlan {
  ConvPlan plan;
  /// The median of its runs.
  double seconds = 0;
  /// What it keeps of the weights, and what each thread needs.
  int64_t weightBytes = 0;
  int64_t scratchBytes = 0;
};

/// Whether this machine has the memory to run the convolution alone.
bool canBeTimed(kernel::ConvOp conv);

/// Compiles a copy of `conv`, which has no plan yet, for each of `plans`, and runs them in turns on
/// all cores, with made-up values. The copies have the same fused regions, so `store` gets their
/// kernels for the model.
mlir::FailureOr<llvm::SmallVector<TimedPlan, 0>> timePlans(kernel::ConvOp conv,
                                                           const ConvProblem &problem,
                                                           llvm::ArrayRef<ConvPlan> plans,
                                                           const CpuDescription &cpu, Store &store);

} // namespace faltung::cpu
