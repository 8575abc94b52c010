#include "targets/cpu/planning/ConvCost.h"

#include "support/Integers.h"

#include <cmath>

namespace faltung::cpu {
namespace {

// One core of a recent CPU: bytes for each cycle from the outer caches.
constexpr double secondLevelRate = 24;
constexpr double thirdLevelRate = 12;
constexpr double multiplyAddLatency = 4;
/// With fewer sums side by side, each waits for its last product.
constexpr double leastAccumulators = 10;
constexpr double taskCycles = 400;
/// For a channels-first tensor: one vector transposed, the wait at the start of each channel's run,
/// and one element gathered.
constexpr double transposeCycles = 6;
constexpr double runCycles = 30;
constexpr double gatherCycles = 2.5;
/// The share of a prefetched transfer that computing does not hide.
constexpr double exposedShare = 0.3;
/// The share of its rate from main memory that a core keeps while all are reading their filters.
constexpr double sharedMemoryShare = 1.0 / 3;
/// Each thread has scratch memory of its own, so more than this must gain a lot.
constexpr double scratchBudget = 6 << 20;

double overlap(double a, double b) { return std::max(a, b) + exposedShare * std::min(a, b); }

class Estimate {
public:
  Estimate(const ConvProblem &problem, const ConvLayout &layout, const CpuDescription &cpu)
      : problem(problem), layout(layout), plan(layout.plan), cpu(cpu), bytes(problem.elementBytes),
        lanes(plan.lanes), slot(std::max(cpu.vectorBytes / 64.0, 0.5)),
        inputs(layout.isDepthwise() ? plan.outputBlock : layout.inputChannels),
        panels(static_cast<double>(divideUp(layout.outputChannels, plan.columns)) /
               layout.outputBlocks) {
    // An input that is read in place takes the patch's room in the caches.
    double elements = layout.patchPositions * (plan.hasPlanarPatch ? inputs : layout.pitch);
    if (!plan.writesFromRegisters)
      elements += layout.points * layout.sumPlane;
    if (layout.isWinograd())
      elements += layout.points * layout.gridPlane;
    if (plan.transformsFilterLate)
      elements += layout.points * layout.filterPlane;
    scratchBytes = elements * bytes;
    double filter = std::min<double>(layout.slabElements, 2 * layout.panelElements);
    spilled = missRate((elements + filter) * bytes, cpu.l2Bytes * 0.6);
    spilledFar = missRate(elements * bytes, cpu.l2Bytes + cpu.l3Bytes * cpu.costs.l3Share);
  }

  double total() const {
    if (plan.algorithm == Algorithm::Sliding)
      return (taskCycles + sliding()) * rounds();
    double task = taskCycles + staging() + overlap(products(), filterTraffic()) + transforms() +
                  scratchTraffic() + results();
    double packed = layout.packedElements * bytes / cpu.cores;
    double firstTouch =
        packed / cpu.costs.memoryRate * (problem.isFilterPrepared ? exposedShare : 2);
    return (std::max(task * rounds(), packed / (sharedMemoryShare * cpu.costs.memoryRate)) +
            firstTouch) *
           std::max(std::sqrt(scratchBytes / scratchBudget), 1.0);
  }

private:
  static double missRate(double size, double capacity) {
    return std::clamp((size - capacity) / (1.5 * capacity), 0.0, 1.0);
  }

  /// Cores do not run in step, so part of a task is lost at the end however evenly they divide.
  double rounds() const { return divideUp(layout.tasks, cpu.cores) + (cpu.cores > 1 ? 0.1 : 0); }

  /// One step of the innermost loop.
  double stepCycles(double rows) const {
    double vectors = plan.columns / lanes;
    double loads = rows + vectors;
    if (plan.algorithm == Algorithm::InnerProduct)
      std::tie(vectors, loads) = std::pair(panels, rows + panels);
    if (layout.isDepthwise())
      loads = (rows + 1) * vectors;
    double cycles = slot * (std::max(rows * vectors, 1.2 * loads) + 0.1 * loads);
    double panel = layout.panelElements * bytes;
    double rate = panel < cpu.l2Bytes * 0.3 ? secondLevelRate : thirdLevelRate * 0.7;
    double transfer = panel < cpu.l1Bytes * 0.5 ? 0 : vectors * lanes * bytes / rate;
    return std::max({cycles + 0.05 * transfer, transfer, slot * leastAccumulators});
  }

  double registerTile(double rows) const {
    double accumulators = rows * plan.columns / lanes;
    double steps = layout.taps * layout.inputChannels;
    double calls = panels;
    if (plan.algorithm == Algorithm::InnerProduct) {
      accumulators = rows * panels * 4;
      steps = layout.taps * divideUp(layout.inputChannels, plan.lanes);
      calls = 1;
    }
    double setUp = 15 + 2 * accumulators + (layout.rowStride ? 0 : 3.0 * rows);
    double loops = 1.5 * layout.taps * layout.inputBlocks;
    return layout.points * calls *
           (steps * stepCycles(rows) + loops + layout.phases * layout.inputBlocks * setUp);
  }

  double products() const {
    double shortOnes = layout.shortTiles > 0 ? layout.shortTiles * registerTile(plan.shortRows) : 0;
    return (layout.rowTiles - layout.shortTiles) * registerTile(plan.rows) + shortOnes;
  }

  double filterTraffic() const {
    double whole = layout.packedElements * bytes;
    if (whole < cpu.l2Bytes * 0.4 && spilled == 0)
      return 0;
    double perTask = layout.inputBlocks * layout.slabElements * bytes;
    double far = missRate(layout.tasks > layout.outputBlocks ? perTask : whole, cpu.l3Bytes * 0.2);
    return perTask * ((1 - far) / thirdLevelRate + far / cpu.costs.memoryRate);
  }

  /// Moving vectors between a channels-first tensor and scratch memory, in runs of `run` positions.
  double transposing(double vectors, double run) const {
    return vectors * (transposeCycles * std::ceil(run / lanes) * lanes + runCycles * lanes) / run;
  }

  double sliding() const {
    const AxisLayout &last = layout.axes.back();
    double reads = std::min((plan.rows - 1) * last.inputPerStep + last.taps, plan.rows * last.taps);
    double products = std::max<double>(plan.rows, 2 * multiplyAddLatency) * last.taps;
    double perRow = std::max(products + reads * (problem.inputInstructions - 1), reads + last.taps);
    double perRun = layout.taps / static_cast<double>(last.taps) * (perRow * slot + 4) +
                    plan.rows * (1 + problem.outputInstructions * slot) + 10;
    double runs = layout.rows / static_cast<double>(plan.rows);
    // Each piece of a position's channels is a new place in memory to wait for.
    double transfer = (layout.patchPositions + layout.rows) *
                      (inputs * bytes / thirdLevelRate + (layout.outputBlocks > 1 ? 6 : 0));
    return overlap(runs * panels * perRun, transfer);
  }

  double results() const {
    double vectors =
        layout.phases * layout.rows * layout.tileOutputs * divideUp(plan.outputBlock, plan.lanes);
    if (plan.writesFromRegisters)
      return vectors;
    if (problem.resultOrder != MemoryOrder::PositionsLast)
      return vectors * 4;
    if (layout.chooseResultWalk(/*isPositionsLast=*/true) == ResultWalk::Transposed)
      return vectors * 4 + transposing(vectors, layout.resultRun());
    return vectors * (4 + gatherCycles * std::min<double>(lanes, layout.outputChannels));
  }

  double staging() const {
    // The products wait for part of what they read in place, and for all that is copied.
    if (plan.readsInPlace)
      return layout.patchPositions * inputs * bytes / thirdLevelRate * exposedShare;
    if (plan.hasPlanarPatch) {
      double run = layout.axes.back().patch;
      double perVector = 3 + problem.inputInstructions * slot + lanes * bytes / thirdLevelRate;
      return inputs * layout.patchPositions / run *
             (std::ceil(run / lanes) * perVector + runCycles);
    }
    double vectors = std::ceil(inputs / lanes);
    double perPosition =
        layout.inputBlocks * 4.0 + vectors * (2 + problem.inputInstructions * slot);
    if (layout.transposesInput(problem.inputOrder == MemoryOrder::PositionsLast))
      perPosition += transposing(vectors, layout.axes.back().patch);
    else if (problem.inputOrder == MemoryOrder::PositionsLast)
      perPosition += inputs * gatherCycles;
    // Each piece of a position's channels is a new place in memory to wait for.
    double transfer = inputs * bytes / thirdLevelRate + (layout.inputBlocks - 1) * 6.0;
    return layout.patchPositions * (perPosition + transfer);
  }

  /// The vectors that are written on the way between a tile with `size` elements along each axis
  /// and its points.
  template <typename Size>
  double transformWrites(Size size) const {
    double elements = layout.points;
    double writes = 0;
    for (const AxisLayout &axis : layout.axes) {
      if (!axis.isTransformed())
        continue;
      writes += elements;
      elements = elements / axis.points * size(axis);
    }
    return writes;
  }

  double transforms() const {
    if (!layout.isWinograd())
      return 0;
    double writes = layout.gridPositions * std::ceil(inputs / lanes) *
                    transformWrites([](const AxisLayout &axis) { return axis.points; });
    writes += layout.rows * (panels * plan.columns / lanes) *
              transformWrites([](const AxisLayout &axis) { return axis.tile; });
    if (plan.transformsFilterLate)
      writes += layout.taps * inputs * (panels * plan.columns / lanes) *
                transformWrites([](const AxisLayout &axis) { return axis.axis.getWindow(); });
    return writes * cpu.costs.transformSlots * slot;
  }

  /// What it costs that the scratch memory is beyond the first or the second cache.
  double scratchTraffic() const {
    double elements = 0;
    if (!plan.writesFromRegisters)
      elements += layout.points * layout.sumPlane * (1 + (layout.inputBlocks - 1) * 0.5);
    if (layout.isWinograd())
      elements += layout.points * layout.gridPlane * layout.inputBlocks;
    else
      elements += layout.gridPlane * layout.inputBlocks * (1 + exposedShare * panels * spilled);
    if (plan.transformsFilterLate)
      elements += layout.points * layout.filterPlane * layout.inputBlocks * panels;
    return elements * bytes *
           (0.5 / secondLevelRate + cpu.costs.spillTransfers * spilled / thirdLevelRate +
            2 * spilledFar / cpu.costs.memoryRate);
  }

  const ConvProblem &problem;
  const ConvLayout &layout;
  const ConvPlan &plan;
  const CpuDescription &cpu;
  double bytes;
  double lanes;
  /// The cycles for one vector instruction.
  double slot;
  /// Of one task: the channels that it reads, and its panels on average.
  double inputs;
  double panels;
  double scratchBytes;
  /// How much of the scratch memory misses the second cache, and the third.
  double spilled;
  double spilledFar;
};

} // namespace

double estimateCycles(const ConvProblem &problem, const ConvLayout &layout,
                      const CpuDescription &cpu) {
  return Estimate(problem, layout, cpu).total();
}

} // namespace faltung::cpu
