#pragma once

#include "support/Store.h"
#include "targets/cpu/planning/ShrinkFilters.h"

#include <map>

namespace faltung::cpu {

/// A convolution of a model.
struct Layer {
  ConvProblem problem;
  /// In one call.
  int64_t runs;
};

/// Equal for problems that have the same plans.
std::string keyOf(const ConvProblem &problem);

/// Where a layer's plans come from.
struct Origin {
  /// Otherwise they are those of its size class.
  bool isOwn = false;
  /// The cheapest few that the search saw, and the cheapest of every other method, in that order.
  llvm::SmallVector<RatedPlan, 0> rivals;
};

/// Finds plans, and searches once for each class of problem that `store` does not know.
class Planner {
public:
  Planner(const CpuDescription &cpu, Store &store)
      : cpu(cpu), store(store), cpuKey(cpu.fingerprint()) {}

  /// A layer takes the plans of its `SizeClass`, whose blocks are yet to be refitted. It gets plans
  /// of its own only where those pay for a new kernel within a few calls, and for another packed
  /// filter. `origins` gets one for each layer.
  llvm::SmallVector<PlanLadder> listLadders(llvm::ArrayRef<Layer> layers,
                                            llvm::SmallVectorImpl<Origin> *origins = nullptr);

private:
  using Plans = llvm::SmallVector<RatedPlan, 0>;
  struct Found {
    Plans rungs, rivals;
  };
  struct Choice {
    /// The best first, with estimates for the layer's own size.
    Plans plans;
    Origin origin;
    /// The cycles that the first takes beyond what it would at the pace of the class's usual size.
    double misfit = 0;
  };

  Choice chooseForClass(const ConvProblem &problem);
  /// `filterCycles` is one run's part of the model's time, if that were shared out by filter size.
  void tryOwnPlans(const ConvProblem &problem, Choice &choice, double neededCycles,
                   double filterCycles);
  const Found &search(const ConvProblem &problem, bool isForClass);

  const CpuDescription &cpu;
  Store &store;
  std::string cpuKey;
  std::map<std::string, Found> searched;
};

} // namespace faltung::cpu
