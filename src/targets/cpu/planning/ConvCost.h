#pragma once

#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {

/// All that planning knows of a convolution.
struct ConvProblem {
  kernel::GeometryAttr geometry;
  int64_t elementBytes = 4;
  /// Roughly the vector instructions that the input and the output region take.
  int64_t inputInstructions = 1;
  int64_t outputInstructions = 1;
  MemoryOrder inputOrder = MemoryOrder::ChannelsLast;
  MemoryOrder resultOrder = MemoryOrder::ChannelsLast;
  bool isInputPlain = false;
  /// As `findRepeats` gives them.
  llvm::SmallVector<int64_t, 4> repeats;
  /// Whether the filter is packed once, rather than in every call.
  bool isFilterPrepared = true;
  bool allowsWinograd = true;
  /// Unless it is empty, only plans whose `describeMethod` is this are considered.
  llvm::StringRef method;

  bool operator==(const ConvProblem &) const = default;
};

/// The time that a plan takes on all cores, in cycles. It only has to rank plans.
double estimateCycles(const ConvProblem &problem, const ConvLayout &layout,
                      const CpuDescription &cpu);

/// The same with a price on its scratch memory and its transformed filter. The planner goes by
/// this.
double ratePlan(const ConvProblem &problem, const ConvLayout &layout, const CpuDescription &cpu);

} // namespace faltung::cpu
