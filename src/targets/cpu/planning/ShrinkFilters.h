#pragma once

#include "targets/cpu/planning/ChooseBlocks.h"

namespace faltung::cpu {

/// The plans of one convolution that are worth their packed filter's size, from the fastest to the
/// smallest. Each step down the list loses more cycles for a byte than the one before.
class PlanLadder {
public:
  /// The estimates count for `runs` runs.
  PlanLadder(const ConvProblem &problem, llvm::ArrayRef<RatedPlan> plans, double runs);

  const ConvPlan &plan() const { return rungs[taken].plan; }
  double cycles() const { return rungs[taken].cycles; }
  double runs() const { return runCount; }
  /// From these the same ladder can be made again.
  llvm::SmallVector<RatedPlan, 0> listRungs() const;
  /// How much larger the packed filter is than the smallest.
  int64_t spareBytes() const { return rungs[taken].bytes - rungs.back().bytes; }

  /// Takes the ladders down, where that loses least for each byte, until their spare bytes add up
  /// to at most `mostSpare`.
  friend void shrinkFilters(llvm::MutableArrayRef<PlanLadder> ladders, int64_t mostSpare);

private:
  struct Rung {
    ConvPlan plan;
    double cycles;
    int64_t bytes;
  };
  static double lossPerByte(const Rung &from, const Rung &to);

  llvm::SmallVector<Rung, 0> rungs;
  size_t taken = 0;
  double runCount;
};

} // namespace faltung::cpu
