#pragma once

#include "graph/WeightAnalysis.h"
#include "support/Store.h"
#include "targets/cpu/planning/ChooseBlocks.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// May put another plan in the place of the planner's, and adds why to the reasons.
using Revise = llvm::function_ref<mlir::FailureOr<ConvPlan>(
    kernel::ConvOp, const ConvProblem &, const ConvPlan &, std::vector<std::string> &reasons)>;

/// Gives each `kernel.conv` a plan for the module's CPU, and moves its filter region into a
/// `kernel.pack_filter`. That stands outside the loops in which the filter does not change.
/// Totals are split into those of tasks (`SplitTotals.h`). Its location says why it has its plan
/// (`Explain.h`). Without `allowFastAlgorithms`, every sum is the direct one. The plans are the
/// fastest whose packed filters keep to the module's `mostSpareAttributeName`
/// (targets/Footprint.h), if it has that.
///
/// A module with an attribute such as `cpu.method = "direct, reads in place"` gets that algorithm,
/// with just those short cuts, in every convolution. One that it does not fit is an error.
mlir::LogicalResult planConvolutions(mlir::ModuleOp module, bool allowFastAlgorithms, Store &store,
                                     Revise revise = nullptr);

/// The steps before and after the choice, for a tool that makes it itself.
ConvProblem describeProblem(kernel::ConvOp conv, graph::WeightAnalysis &weights,
                            bool allowFastAlgorithms, llvm::StringRef method = {});
/// Completes a plan for this very op.
RatedPlan fitPlan(kernel::ConvOp conv, const ConvProblem &problem, const CpuDescription &cpu,
                  const ConvPlan &usual);
void applyPlan(kernel::ConvOp conv, const ConvPlan &plan);

/// Of the plans that a module was given.
struct PlanTotals {
  /// By the cost model, over all steps.
  double cycles = 0;
  /// What the packed filters take beyond their smallest forms.
  int64_t spareBytes = 0;

  static PlanTotals readFrom(mlir::ModuleOp module);
};

} // namespace faltung::cpu
