#pragma once

#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {

/// What a division or a transcendental function adds to the instructions of a region.
inline constexpr int64_t expensiveInstructions = 16;

/// All that planning knows of a convolution.
struct ConvProblem {
  kernel::GeometryAttr geometry;
  int64_t elementBytes = 4;
  /// Whether the weights are f16 or bf16, and the sums f32.
  bool hasHalfFilter = false;
  /// As the function of that name gives it.
  bool canPairChannels = false;
  /// Roughly the vector instructions that the input and the output region take.
  int64_t inputInstructions = 1;
  int64_t outputInstructions = 1;
  MemoryOrder inputOrder = MemoryOrder::ChannelsLast;
  MemoryOrder resultOrder = MemoryOrder::ChannelsLast;
  bool isInputPlain = false;
  /// As the function of that name gives it. The geometries of a size class do not tell.
  bool isPointwise = false;
  /// As `hasRectifiedInput` gives it, where the sums are f32.
  bool expectsZeros = false;
  /// As `findPatterns` gives them.
  llvm::SmallVector<int64_t, 4> patterns;
  /// Whether the filter is packed once, rather than in every call.
  bool isFilterPrepared = true;
  /// Winograd's and Strassen's, and products of pairs.
  bool allowsFastAlgorithms = true;
  /// Unless it is empty, only plans whose `describeMethod` is this are considered.
  llvm::StringRef method;

  bool canReadInPlace(const ConvPlan &plan) const {
    return isInputPlain && plan.pairsChannels == canPairChannels;
  }
  /// Of an element of the packed filter. Only Winograd widens half floats as it packs them.
  int64_t getWeightBytes(const ConvPlan &plan) const {
    return hasHalfFilter && plan.algorithm != Algorithm::Winograd ? 2 : elementBytes;
  }
  int64_t countStoredBytes(const ConvPlan &plan) const {
    return ConvLayout(geometry, plan).storedElements * getWeightBytes(plan);
  }

  bool operator==(const ConvProblem &) const = default;
};

/// How many tasks' time it takes the CPU's cores to run so many.
double countRounds(int64_t tasks, const CpuDescription &cpu);

/// A saved model may run on a larger machine than it was planned for. This is a factor on the time
/// of a kernel whose tasks would leave some of `manyCores` idle.
double priceIdleCores(int64_t tasks);

/// The time that a plan takes on all cores, in cycles. It only has to rank plans.
double estimateCycles(const ConvProblem &problem, const ConvLayout &layout,
                      const CpuDescription &cpu);

/// The same with a price on its scratch memory, its transformed filter, and too few tasks for a
/// large machine. The planner goes by this.
double ratePlan(const ConvProblem &problem, const ConvLayout &layout, const CpuDescription &cpu);

} // namespace faltung::cpu
