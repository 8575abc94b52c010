#include "targets/cpu/planning/ConvCost.h"

#include "support/Integers.h"

#include <cmath>
#include <numeric>

namespace faltung::cpu {
namespace {

constexpr double multiplyAddLatency = 4;
/// With fewer sums side by side, each waits for its last product.
constexpr double leastAccumulators = 9;
/// The latency of a product of pairs, over that of a multiply-add.
constexpr double pairLatencyRatio = 1.5;
/// The share of a ReLU's results that are not zero. In trained networks it is mostly a little less.
constexpr double rectifiedDensity = 0.5;
/// Each thread has scratch memory of its own, so more than this must gain a lot.
constexpr double scratchBudget = 6 << 20;
/// What a byte of a transformed filter must save in each call: its preparation then pays within
/// about a hundred. Large filters add up to memory that people miss, so beyond this size the price
/// rises.
constexpr double keptByteCycles = 0.02, ampleFilterBytes = 8 << 20;
/// Twice the speed on many cores is worth this share of the speed on those that are planned for.
constexpr double idleCorePrice = 0.0015;
/// How far cores drift apart over a kernel, and the share of a task that this costs at most.
constexpr double driftShare = 0.015, lostTaskShare = 0.1;

/// Roughly the share of an axis's products that meet padding.
double sharePadded(kernel::AxisAttr axis) {
  double taps = std::max<double>(axis.getPadding(), 0) / axis.getWindowDilation();
  double outputs = std::max<double>(axis.getPadding(), 0) / axis.getStride();
  return std::min((taps + 1) * outputs / (axis.getWindow() * axis.getOutput()), 0.5);
}

class Estimate {
public:
  Estimate(const ConvProblem &problem, const ConvLayout &layout, const CpuDescription &cpu)
      : problem(problem), layout(layout), plan(layout.plan), cpu(cpu), costs(cpu.costs),
        bytes(problem.elementBytes), weightBytes(problem.getWeightBytes(plan)), lanes(plan.lanes),
        slot(std::max(cpu.vectorBytes / 64.0, 0.5)),
        channelShare(1.0 / plan.countChannelsPerProduct()),
        inputs(layout.isDepthwise() ? plan.outputBlock : layout.inputChannels),
        panels(static_cast<double>(layout.allPanels) / layout.outputBlocks),
        patches(layout.isWinograd() ? layout.phases : 1), phases(layout.phases / patches) {
    // An input that is read in place takes the patch's room in the caches.
    double elements =
        channelShare * layout.patchPositions * (plan.hasPlanarPatch ? inputs : layout.pitch);
    if (layout.isStrassen())
      elements = layout.points * layout.gridPlane + layout.rows * plan.getPanelWidth();
    if (!plan.writesFromRegisters)
      elements += layout.sums * layout.sumPlane;
    if (layout.isWinograd())
      elements += layout.points * layout.gridPlane;
    elements -= countSharedElements();
    if (plan.transformsFilterLate)
      elements += layout.filterPoints * layout.filterPlane;
    if (plan.skipsZeros())
      elements += 2.0 * layout.rows * layout.taps * plan.inputBlock / plan.sparseDepth;
    scratchBytes = elements * bytes;
    double filter = std::min<double>(layout.slabElements, 2 * layout.panelElements);
    spilled = missRate((elements + filter) * bytes, cpu.l2Bytes * costs.l2Share);
    spilledFar = missRate(elements * bytes, cpu.l2Bytes + cpu.l3Bytes * costs.l3Share);
  }

  double total() const {
    if (plan.algorithm == Algorithm::Sliding)
      return (costs.taskCycles + sliding()) * rounds();
    double task = costs.taskCycles + patches * (staging() + overlap(products(), filterTraffic()) +
                                                transforms() + scratchTraffic() + results());
    double packed = layout.packedElements * weightBytes / cpu.cores;
    double firstTouch =
        packed / costs.memoryRate * (problem.isFilterPrepared ? costs.exposedShare : 2);
    return std::max(task * rounds() + coldFilterWait(),
                    packed / (costs.sharedMemoryShare * costs.memoryRate)) +
           firstTouch;
  }

  double totalWithPrices() const {
    double cycles = total() * priceIdleCores(layout.tasks);
    if (plan.algorithm == Algorithm::Sliding)
      return cycles;
    bool keepsTransformed =
        problem.isFilterPrepared && layout.isWinograd() && !plan.transformsFilterLate;
    double kept = keepsTransformed ? layout.packedElements * weightBytes : 0;
    // The other half is what a direct plan keeps.
    if (layout.isStrassen())
      kept = layout.storedElements * weightBytes / 2;
    return cycles * std::max(std::sqrt(scratchBytes / scratchBudget), 1.0) +
           keptByteCycles * kept * std::max(kept / ampleFilterBytes, 1.0);
  }

private:
  static double missRate(double size, double capacity) {
    return std::clamp((size - capacity) / (1.5 * capacity), 0.0, 1.0);
  }

  double countSharedElements() const {
    return layout.sumsReplaceGrid() ? layout.sums * std::min(layout.gridPlane, layout.sumPlane) : 0;
  }

  double overlap(double a, double b) const {
    return std::max(a, b) + costs.exposedShare * std::min(a, b);
  }

  double rounds() const { return countRounds(layout.tasks, cpu); }

  /// The innermost loop, for one input channel.
  double stepCycles(double rows) const {
    double vectors = plan.columns / lanes;
    double loads = rows + vectors;
    if (plan.algorithm == Algorithm::InnerProduct)
      std::tie(vectors, loads) = std::pair(panels, rows + panels);
    if (layout.isDepthwise())
      loads = (rows + 1) * vectors;
    double latency = leastAccumulators * (plan.pairsChannels ? pairLatencyRatio : 1);
    double cycles = channelShare * slot *
                    (std::max({rows * vectors, 1.2 * loads, latency}) + costs.loadSlots * loads);
    if (weightBytes < bytes && !plan.pairsChannels)
      cycles += slot * vectors;
    double terms = static_cast<double>(layout.points) / layout.sums;
    double panel = terms * layout.panelElements * weightBytes;
    double rate = panel < cpu.l2Bytes * costs.l2PanelShare ? costs.secondLevelRate
                                                           : costs.thirdLevelRate * 0.7;
    double transfer =
        panel < cpu.l1Bytes * costs.l1PanelShare ? 0 : vectors * lanes * weightBytes / rate;
    // The rows come from the first cache only if they all stay there from panel to panel.
    double grid = terms * layout.gridPlane * channelShare * bytes;
    cycles += costs.rowWaitShare * missRate(grid + panel, cpu.l1Bytes * costs.l1PanelShare) * rows *
              channelShare * bytes / costs.secondLevelRate;
    return std::max(cycles + costs.panelWaitShare * transfer, transfer);
  }

  double registerTile(double rows) const {
    double accumulators = rows * plan.columns / lanes;
    double steps = layout.taps * (layout.isStrassen() ? plan.inputBlock : layout.inputChannels);
    double calls = panels;
    if (plan.algorithm == Algorithm::InnerProduct) {
      accumulators = rows * panels * 4;
      steps = layout.taps * divideUp(layout.inputChannels, plan.lanes);
      calls = 1;
    }
    double setUp = costs.tileCycles + costs.accumulatorCycles * accumulators +
                   (layout.rowStride ? 0 : 3.0 * rows);
    double loops = 1.5 * layout.taps * layout.inputBlocks;
    return calls * (layout.points * (steps * stepCycles(rows) + loops) +
                    layout.sums * phases * layout.inputBlocks * setUp);
  }

  double sparseProducts() const {
    double vectors = plan.sparseColumns / lanes, depth = plan.sparseDepth;
    double strips = static_cast<double>(divideUp(layout.outputChannels, plan.sparseColumns)) /
                    layout.outputBlocks;
    double pieces = layout.taps * inputs / depth;
    double density = rectifiedDensity;
    for (const AxisLayout &along : layout.axes)
      density *= 1 - sharePadded(along.axis);
    double perRow = density * depth * slot * (vectors + 1) * costs.sparseSlots + costs.tileCycles +
                    2 * costs.accumulatorCycles * vectors;
    // The inputs of a few rows are still in the first cache after the search for zeros.
    if (layout.taps == 1 && layout.rows * depth * bytes > cpu.l1Bytes / 2.0)
      perRow += depth * bytes / costs.secondLevelRate;
    double perPiece = depth * plan.sparseColumns * bytes / costs.secondLevelRate;
    if (weightBytes < bytes)
      perPiece += depth * vectors * costs.resultCycles;
    double perWord = costs.positionCycles + depth / lanes;
    return pieces * (layout.rows * perWord + strips * (layout.rows * perRow + perPiece));
  }

  double products() const {
    if (plan.skipsZeros())
      return sparseProducts();
    double shortOnes = layout.shortTiles > 0 ? layout.shortTiles * registerTile(plan.shortRows) : 0;
    return (layout.rowTiles - layout.shortTiles) * registerTile(plan.rows) + shortOnes +
           costs.panelCycles * phases * panels * layout.sums * layout.inputBlocks;
  }

  double filterTraffic() const {
    double whole = layout.packedElements * weightBytes;
    if (whole < cpu.l2Bytes * 0.4 && spilled == 0)
      return 0;
    double perTask = layout.inputBlocks * layout.slabElements * weightBytes;
    double far = missRate(layout.tasks > layout.outputBlocks ? perTask : whole,
                          cpu.l3Bytes * costs.l3FilterShare);
    return perTask * ((1 - far) / costs.thirdLevelRate + far / costs.memoryRate);
  }

  /// In a network, a core's first use of each part of the filter finds it in main memory. A task
  /// with few rows then waits, however quick the later ones are.
  double coldFilterWait() const {
    double bytesPerTask = patches * layout.inputBlocks * layout.slabElements * weightBytes;
    int64_t parts = layout.groups * layout.outputBlocks;
    int64_t coldTasks = layout.sharesFilter() ? divideUp(parts, cpu.cores)
                                              : std::min(parts, divideUp(layout.tasks, cpu.cores));
    return coldTasks * std::max(bytesPerTask / costs.coldRate - patches * products(), 0.0);
  }

  /// Moving vectors between a channels-first tensor and scratch memory, in runs of `run` positions.
  double transposing(double vectors, double run) const {
    return vectors *
           (costs.transposeCycles * std::ceil(run / lanes) * lanes + costs.runCycles * lanes) / run;
  }

  /// One element of a channels-first tensor. Each phase of a dilated window takes its own from a
  /// cache line, and so fetches that again.
  double gathering() const {
    return costs.gatherCycles * std::sqrt(std::min(layout.axes.back().spacing, lineElements));
  }

  double sliding() const {
    const AxisLayout &last = layout.axes.back();
    double reads = std::min((plan.rows - 1) * last.inputPerStep + last.taps, plan.rows * last.taps);
    double products = std::max<double>(plan.rows, 2 * multiplyAddLatency) * last.taps;
    double perRow = std::max(products + reads * (problem.inputInstructions - 1), reads + last.taps);
    double perRun = layout.taps / static_cast<double>(last.taps) * (perRow * slot + 4) +
                    plan.rows * (1 + problem.outputInstructions * slot) + 10;
    double runs = layout.rows / static_cast<double>(plan.rows);
    // A run that is cut short tests each of its reads and writes.
    if (last.steps % plan.rows != 0)
      runs *= 1 + 0.5 / divideUp(last.steps, plan.rows);
    // Each piece of a position's channels is a new place in memory to wait for.
    double transfer =
        (layout.patchPositions + layout.rows) *
        (inputs * bytes / costs.thirdLevelRate + (layout.outputBlocks > 1 ? costs.pieceCycles : 0));
    return overlap(runs * panels * perRun, transfer);
  }

  double results() const {
    double vectors =
        phases * layout.rows * layout.tileOutputs * divideUp(plan.outputBlock, plan.lanes);
    int64_t together =
        plan.writesFromRegisters || layout.isStrassen() ? plan.getPanelWidth() : plan.outputBlock;
    bool waits = problem.outputInstructions > expensiveInstructions &&
                 std::gcd(together, layout.outputChannels) % (2 * plan.lanes) != 0;
    return vectors * (waits ? costs.chainCycles : 0) + writing(vectors);
  }

  double writing(double vectors) const {
    if (plan.writesFromRegisters)
      return vectors;
    if (problem.resultOrder != MemoryOrder::PositionsLast)
      return vectors * costs.resultCycles;
    if (layout.chooseResultWalk(/*isPositionsLast=*/true) == ResultWalk::Transposed)
      return vectors * costs.resultCycles + transposing(vectors, layout.resultRun());
    return vectors *
           (costs.resultCycles + gathering() * std::min<double>(lanes, layout.outputChannels));
  }

  double staging() const {
    // The products wait for part of what they read in place, and for all that is copied.
    if (plan.readsInPlace)
      return layout.patchPositions * inputs * channelShare * bytes / costs.thirdLevelRate *
             costs.exposedShare;
    if (plan.hasPlanarPatch) {
      double run = layout.axes.back().patch;
      double perVector =
          3 + problem.inputInstructions * slot + lanes * bytes / costs.thirdLevelRate;
      return inputs * layout.patchPositions / run *
             (std::ceil(run / lanes) * perVector + costs.runCycles);
    }
    double vectors = std::ceil(inputs / lanes);
    double perPosition =
        layout.inputBlocks * costs.positionCycles +
        vectors * (costs.patchCycles + problem.inputInstructions * costs.regionSlots * slot);
    if (layout.transposesInput(problem.inputOrder == MemoryOrder::PositionsLast))
      perPosition += transposing(vectors, layout.axes.back().patch);
    else if (problem.inputOrder == MemoryOrder::PositionsLast)
      perPosition += inputs * gathering();
    // Each piece of a position's channels is a new place in memory to wait for.
    double transfer =
        inputs * bytes / costs.thirdLevelRate + (layout.inputBlocks - 1) * costs.pieceCycles;
    return layout.patchPositions * (perPosition + transfer);
  }

  using Extent = int64_t (WinogradTransforms::*)() const;

  /// The vectors that are written on the way between a tile and its `transformed` form. These are
  /// their extents for one level of a scheme.
  double transformWrites(Extent size, Extent transformed) const {
    double elements = 1, writes = 0;
    for (const AxisLayout &axis : layout.axes)
      for (const WinogradTransforms *level : {axis.scheme.outer, axis.scheme.inner})
        elements *= level ? (level->*transformed)() : 1;
    for (const AxisLayout &axis : layout.axes) {
      for (const WinogradTransforms *level : {axis.scheme.outer, axis.scheme.inner}) {
        if (!level)
          continue;
        writes += elements * (1 + costs.pointShare * std::max<double>(level->sums() - 6, 0));
        elements = elements / (level->*transformed)() * (level->*size)();
      }
    }
    return writes;
  }

  double transforms() const {
    if (!layout.isWinograd())
      return 0;
    double outputVectors = panels * plan.columns / lanes;
    double slots = costs.inputTransformSlots * layout.gridPositions * std::ceil(inputs / lanes) *
                   transformWrites(&WinogradTransforms::points, &WinogradTransforms::points);
    slots += costs.outputTransformSlots * layout.rows * outputVectors *
             transformWrites(&WinogradTransforms::tile, &WinogradTransforms::sums);
    if (plan.transformsFilterLate)
      slots += costs.filterTransformSlots * layout.taps * inputs * outputVectors *
               transformWrites(&WinogradTransforms::window, &WinogradTransforms::filterPoints);
    return slots * slot + costs.guardCycles * layout.rows * layout.tileOutputs;
  }

  /// What it costs that the scratch memory is beyond the first or the second cache.
  double scratchTraffic() const {
    auto weigh = [&](int64_t width) {
      return layout.isWinograd() && width < lineElements ? 1 + costs.partLineShare : 1;
    };
    if (layout.isStrassen()) {
      // The filter streams through the other half of the cache.
      double planes = strassenPlanes * layout.gridPlane * bytes;
      return planes * (costs.spillTransfers + panels * costs.strassenWaitShare) *
             (missRate(planes, cpu.l2Bytes / 2.0) / costs.thirdLevelRate +
              spilledFar / costs.memoryRate);
    }
    double elements = -countSharedElements() * std::min(costs.replacedShare, 1.5);
    if (!plan.writesFromRegisters)
      elements += layout.sums * layout.sumPlane *
                  (weigh(layout.outputWidth) + (layout.inputBlocks - 1) * costs.revisitShare);
    if (layout.isWinograd())
      elements += layout.points * layout.gridPlane * layout.inputBlocks * weigh(layout.inputWidth);
    else
      elements += channelShare * layout.gridPlane * layout.inputBlocks *
                  (1 + costs.exposedShare * panels * spilled);
    if (plan.transformsFilterLate)
      elements += layout.filterPoints * layout.filterPlane * layout.inputBlocks * panels;
    return elements * bytes *
           (costs.scratchTransfers / costs.secondLevelRate +
            costs.spillTransfers * spilled / costs.thirdLevelRate +
            costs.farTransfers * spilledFar / costs.memoryRate);
  }

  const ConvProblem &problem;
  const ConvLayout &layout;
  const ConvPlan &plan;
  const CpuDescription &cpu;
  const CoreCosts &costs;
  double bytes;
  double weightBytes;
  double lanes;
  /// The cycles for one vector instruction.
  double slot;
  /// What one input channel takes of a product, and of an element of the sums' size.
  double channelShare;
  /// Of one task: the channels that it reads, and its panels on average.
  double inputs;
  double panels;
  /// The patches that a task fills with the same channels, and the phases that each serves.
  double patches;
  double phases;
  double scratchBytes;
  /// How much of the scratch memory misses the second cache, and the third.
  double spilled;
  double spilledFar;
};

} // namespace

double countRounds(int64_t tasks, const CpuDescription &cpu) {
  double rounds = divideUp(tasks, cpu.cores), cores = cpu.cores;
  if (cpu.cores == 1)
    return rounds;
  // Cores do not run in step, so a little is lost at the end however evenly the tasks divide.
  return std::max(rounds + std::min(driftShare * rounds, lostTaskShare),
                  std::max(tasks / cores, 1.0) + cpu.costs.stragglerShare * std::log2(cores / 2));
}

double priceIdleCores(int64_t tasks) {
  return 1 + idleCorePrice * (static_cast<double>(roundUp(tasks, manyCores)) / tasks - 1);
}

double estimateCycles(const ConvProblem &problem, const ConvLayout &layout,
                      const CpuDescription &cpu) {
  return Estimate(problem, layout, cpu).total();
}

double ratePlan(const ConvProblem &problem, const ConvLayout &layout, const CpuDescription &cpu) {
  return Estimate(problem, layout, cpu).totalWithPrices();
}

} // namespace faltung::cpu
