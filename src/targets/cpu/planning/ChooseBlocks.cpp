#include "targets/cpu/planning/ChooseBlocks.h"

#include "support/Integers.h"
#include "targets/cpu/planning/ScratchRoom.h"
#include "targets/cpu/planning/SizeClass.h"

#include <numeric>
#include <set>

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr int64_t maxBlockSteps = 384;
constexpr int64_t maxChannelBlock = 2048;
/// Rows that are not evenly spaced need an address register each.
constexpr int64_t maxScatteredRows = 8;
/// The usual third cache of a Zen, of which a virtual machine may report less.
constexpr int64_t leastUncachedBytes = 32 << 20;

/// The sizes that one side of a block may have, ascending. The sides are the axes, then the input
/// channels, then the output channels.
using Sizes = SmallVector<int64_t>;
/// For each side, a position in its sizes.
using Blocking = SmallVector<int64_t, 8>;

/// The sizes that cut `total` into nearly equal pieces, in multiples of `unit`, thinned out.
Sizes listEvenPieces(int64_t total, int64_t unit, int64_t most) {
  Sizes sizes;
  int64_t units = divideUp(total, unit);
  for (int64_t size = 1; size <= std::min(units, std::max<int64_t>(most / unit, 1)); ++size) {
    bool isEven = divideUp(units, divideUp(units, size)) == size;
    if (isEven && (size <= 16 || units % size == 0 || size * unit > sizes.back() * 9 / 8))
      sizes.push_back(size * unit);
  }
  return sizes;
}

SmallVector<Sizes> listAxisSides(const ConvLayout &layout) {
  SmallVector<Sizes> sides;
  for (const AxisLayout &axis : layout.axes) {
    bool slides = layout.plan.algorithm == Algorithm::Sliding && &axis == &layout.axes.back();
    sides.push_back(listEvenPieces(axis.steps, slides ? layout.plan.rows : 1, maxBlockSteps));
  }
  return sides;
}

/// The position of the largest size up to `size`, or else of the smallest.
int64_t findUpTo(const Sizes &sizes, int64_t size) {
  return std::max<int64_t>(llvm::upper_bound(sizes, size) - sizes.begin() - 1, 0);
}

SmallVector<Sizes> listSides(kernel::GeometryAttr geometry, ConvPlan plan) {
  plan.block.assign(plan.tile.size(), 1);
  plan.outputBlock = std::max(plan.getPanelWidth(), plan.sparseColumns);
  ConvLayout layout(geometry, plan);
  SmallVector<Sizes> sides = listAxisSides(layout);

  bool isInnerProduct = plan.algorithm == Algorithm::InnerProduct;
  int64_t inputs =
      roundUp(layout.inputChannels, layout.isWinograd() || isInnerProduct ? plan.lanes : 1);
  // Phases that share one patch need all channels in it.
  bool takesAllInputs = (layout.phases > 1 && !layout.isWinograd()) || plan.writesFromRegisters ||
                        inputs <= plan.lanes;
  int64_t unit = layout.isWinograd() && inputs % lineElements == 0 ? lineElements : plan.lanes;
  if (layout.isStrassen())
    sides.push_back({inputs / 2});
  else if (takesAllInputs)
    sides.push_back({inputs});
  else if (plan.skipsZeros()) // The search for zeros then leaves the inputs in the nearest caches.
    sides.push_back({plan.sparseDepth});
  else
    sides.push_back(listEvenPieces(inputs, unit, maxChannelBlock));
  sides.push_back(isInnerProduct
                      ? Sizes{layout.outputChannels}
                      : listEvenPieces(layout.outputChannels, plan.outputBlock, maxChannelBlock));
  return sides;
}

/// Takes up to 16 positions along each inner axis, and a usual number of channels.
Blocking guessBlocking(ArrayRef<Sizes> sides, int64_t positions) {
  Blocking blocking(sides.size());
  auto takeUpTo = [&](size_t side, int64_t size) {
    blocking[side] = findUpTo(sides[side], size);
    return sides[side][blocking[side]];
  };
  size_t axes = sides.size() - 2;
  for (size_t axis : llvm::reverse(llvm::seq(axes)))
    positions /= takeUpTo(axis, axis > 0 ? std::min<int64_t>(positions, 16) : positions);
  takeUpTo(axes, 64);
  takeUpTo(axes + 1, 128);
  return blocking;
}

/// The blockings that differ from this one in one side alone.
SmallVector<Blocking> listResizings(ArrayRef<Sizes> sides, const Blocking &blocking, size_t side) {
  SmallVector<Blocking> others;
  for (int64_t position : llvm::seq(std::ssize(sides[side])))
    if (position != blocking[side])
      others.emplace_back(blocking)[side] = position;
  return others;
}

/// One side grows by some sizes while another shrinks, so that the block takes about as much room.
struct Trade {
  size_t grows, shrinks;
  int64_t up, down;
};

SmallVector<Trade, 32> listTrades(size_t sides, size_t grows) {
  SmallVector<Trade, 32> trades;
  for (size_t shrinks : llvm::seq(sides))
    if (shrinks != grows)
      for (int64_t down : {1, 2})
        for (int64_t up : {1, 2})
          trades.push_back({grows, shrinks, up, down});
  return trades;
}

std::optional<Blocking> applyTrade(ArrayRef<Sizes> sides, Blocking blocking, const Trade &trade) {
  blocking[trade.grows] += trade.up;
  blocking[trade.shrinks] -= trade.down;
  if (blocking[trade.grows] >= std::ssize(sides[trade.grows]) || blocking[trade.shrinks] < 0)
    return std::nullopt;
  return blocking;
}

/// Goes to a cheaper neighbour until there is none.
Blocking descend(ArrayRef<Sizes> sides, Blocking best,
                 function_ref<double(const Blocking &)> cyclesOf) {
  double least = cyclesOf(best);
  auto takeIfCheaper = [&](const Blocking &other) {
    if (double cycles = cyclesOf(other); cycles < least) {
      best = other;
      least = cycles;
    }
  };
  for (double before = INFINITY; least < before;) {
    before = least;
    for (size_t side : llvm::seq(sides.size())) {
      llvm::for_each(listResizings(sides, best, side), takeIfCheaper);
      for (const Trade &trade : listTrades(sides.size(), side))
        if (std::optional<Blocking> other = applyTrade(sides, best, trade))
          takeIfCheaper(*other);
    }
  }
  return best;
}

int64_t findMostRows(const ConvLayout &layout, const CpuDescription &cpu) {
  const ConvPlan &plan = layout.plan;
  int64_t vectors =
      plan.algorithm == Algorithm::InnerProduct ? plan.outputBlock : plan.columns / plan.lanes;
  return fitRows(cpu, vectors, layout.rowStride ? maxRows : maxScatteredRows);
}

/// Of the heights that need the fewest register tiles, or one or two more, the least wasteful.
int64_t chooseRows(const ConvLayout &layout, const CpuDescription &cpu) {
  int64_t most = findMostRows(layout, cpu);
  int64_t best = most;
  for (int64_t rows = most - 1; rows >= std::max({most - 2, most * 3 / 4, int64_t{1}}); --rows)
    if (roundUp(layout.productRows, rows) * 50 < roundUp(layout.productRows, best) * 49)
      best = rows;
  return divideUp(layout.productRows, divideUp(layout.productRows, best));
}

/// Winograd's blocks have few rows, and with one height the search would stop at whichever block
/// that happens to divide. Two heights fill nearly any block of three register tiles or more.
std::pair<int64_t, int64_t> chooseHeights(const ConvLayout &layout, const CpuDescription &cpu) {
  int64_t most = findMostRows(layout, cpu);
  if (layout.isWinograd() && most > 2 && layout.productRows >= 3 * (most - 1))
    return {most, most - 1};
  return {chooseRows(layout, cpu), 1};
}

/// Whether the register tiles must suit any block. The estimate of a plan that skips zeros does not
/// count them, and Strassen has so few rows that a ragged tile would undo its gain.
bool hasTwoHeights(const ConvPlan &plan) {
  return plan.skipsZeros() || plan.algorithm == Algorithm::Strassen;
}

/// Such stores are quick only if they fill whole lines.
bool mayWriteUncached(const ConvProblem &problem, const ConvLayout &layout,
                      const CpuDescription &cpu) {
  const ConvPlan &plan = layout.plan;
  int64_t together = plan.writesFromRegisters ? plan.columns : plan.outputBlock;
  return doUncachedWritesPay(cpu.llvmTuning) && hasManyPositions(problem.geometry) &&
         (plan.algorithm == Algorithm::Direct || layout.isWinograd()) &&
         problem.resultOrder == MemoryOrder::ChannelsLast &&
         std::gcd(layout.outputChannels, together) % lineElements == 0;
}

/// Adds what follows from the blocks, and does not enter the estimate.
ConvPlan addDetails(const ConvProblem &problem, const CpuDescription &cpu,
                    const ConvPlan &blocked) {
  ConvLayout layout(problem.geometry, blocked);
  ConvPlan plan = blocked;
  if (hasTwoHeights(plan)) {
    plan.rows = findMostRows(layout, cpu);
    plan.shortRows = std::max<int64_t>(plan.rows - 1, 1);
  }
  int64_t filterBytes = layout.packedElements * problem.getWeightBytes(plan);
  // In a network even a small filter has left the caches since the last call.
  plan.streamsFilter = filterBytes > cpu.l2Bytes / 16;
  plan.finishesRows = plan.writesFromRegisters && !plan.pairsChannels && !plan.streamsFilter &&
                      layout.panels > 1 && filterBytes <= cpu.l1Bytes;
  plan.streamsInput =
      problem.inputOrder == MemoryOrder::ChannelsLast && !plan.readsInPlace &&
      plan.algorithm != Algorithm::Sliding &&
      productOf(problem.geometry.getInputExtents()) * problem.elementBytes > 2 * cpu.l2Bytes;
  // A larger filter keeps main memory busy during the products.
  plan.looksAhead =
      doesLookingAheadPay(cpu.llvmTuning) && filterBytes <= cpu.l3Bytes / 2 &&
      (layout.isWinograd() || (plan.algorithm == Algorithm::Direct && !plan.skipsZeros()));
  int64_t resultElements =
      layout.tasks * layout.phases * layout.rows * layout.tileOutputs * plan.outputBlock;
  plan.streamsResults =
      problem.resultOrder == MemoryOrder::ChannelsLast &&
      (plan.looksAhead ? !plan.writesFromRegisters
                       : layout.isWinograd() && doTransformsWait(cpu.llvmTuning)) &&
      resultElements * problem.elementBytes > 2 * cpu.l2Bytes;
  if (mayWriteUncached(problem, layout, cpu))
    plan.uncachedFrom = std::max(cpu.l3Bytes, leastUncachedBytes);
  if (layout.isWinograd()) {
    int64_t scratchElements = layout.points * layout.gridPlane + layout.sums * layout.sumPlane;
    plan.streamsScratch = scratchElements * problem.elementBytes > cpu.l2Bytes / 2;
    plan.streamsTiles = plan.streamsScratch && doTransformsWait(cpu.llvmTuning);
    plan.directRows = fitRows(cpu, plan.columns / plan.lanes, maxScatteredRows);
  }
  // Enough multiply-adds between two branches that the loop itself costs nothing.
  int64_t accumulators = divideUp(plan.rows * plan.columns, plan.lanes);
  // Strassen's products were timed to be quicker with two steps.
  int64_t mostSteps = layout.isStrassen() ? 2 : 4;
  int64_t channels = plan.unroll = plan.countChannelsPerProduct();
  if (plan.algorithm == Algorithm::Direct || layout.isWinograd() || layout.isStrassen())
    for (int64_t steps = 2; steps <= mostSteps && steps * accumulators <= 72; ++steps)
      if (std::gcd(plan.inputBlock, layout.inputChannels) % (steps * channels) == 0)
        plan.unroll = steps * channels;
  return plan;
}

} // namespace

int64_t fitRows(const CpuDescription &cpu, int64_t vectors, int64_t most) {
  // For the broadcast input, and for the product where multiplying and adding are two instructions.
  int64_t spare = cpu.hasFma ? 1 : 2;
  return std::clamp<int64_t>((cpu.vectorRegisters - vectors - spare) / vectors, 1, most);
}

RatedPlan chooseBlocks(const ConvProblem &problem, const CpuDescription &cpu,
                       const ConvPlan &algorithm, int64_t positions) {
  SmallVector<Sizes> sides = listSides(problem.geometry, algorithm);
  auto planOf = [&](const Blocking &blocking) {
    auto sizeOf = [&](size_t side) { return sides[side][blocking[side]]; };
    ConvPlan plan = algorithm;
    size_t axes = plan.tile.size();
    for (size_t axis = 0; axis < axes; ++axis)
      plan.block.push_back(sizeOf(axis));
    plan.inputBlock = sizeOf(axes);
    plan.outputBlock = sizeOf(axes + 1);
    if (plan.algorithm != Algorithm::Sliding)
      std::tie(plan.rows, plan.shortRows) = chooseHeights(ConvLayout(problem.geometry, plan), cpu);
    return plan;
  };
  auto cyclesOf = [&](const Blocking &blocking) {
    return ratePlan(problem, ConvLayout(problem.geometry, planOf(blocking)), cpu);
  };
  Blocking best = descend(sides, guessBlocking(sides, positions), cyclesOf);
  return {addDetails(problem, cpu, planOf(best)), cyclesOf(best)};
}

SmallVector<ConvPlan, 0> listOtherHeights(const ConvProblem &problem, const CpuDescription &cpu,
                                          const ConvPlan &plan) {
  SmallVector<ConvPlan, 0> plans;
  if (plan.algorithm == Algorithm::Sliding || hasTwoHeights(plan))
    return plans;
  ConvPlan other = plan;
  other.rows = findMostRows(ConvLayout(problem.geometry, plan), cpu);
  for (int64_t shortRows : std::set<int64_t>{1, divideUp(2 * other.rows, 3), other.rows - 1}) {
    other.shortRows = shortRows;
    if (other != plan && (shortRows == 1 || (shortRows > 1 && shortRows < other.rows)))
      plans.push_back(addDetails(problem, cpu, other));
  }
  return plans;
}

RatedPlan refitBlocks(const ConvProblem &problem, const CpuDescription &cpu,
                      const ConvPlan &usual) {
  ConvLayout usualLayout(problem.geometry, usual);
  ScratchRoom room(usualLayout);
  SmallVector<Sizes> sides = listAxisSides(usualLayout);
  ConvPlan plan = usual;
  plan.usualBlock = usual.block;
  auto rate = [&](const Blocking &blocking) -> double {
    for (auto [size, sizes, position] : llvm::zip_equal(plan.block, sides, blocking))
      size = sizes[position];
    ConvLayout layout(problem.geometry, plan);
    return room.holds(layout) ? ratePlan(problem, layout, cpu) : INFINITY;
  };
  // From the usual block, and from the longest rows that fit.
  Blocking near, rows(sides.size());
  for (auto [sizes, size] : llvm::zip_equal(sides, usual.block))
    near.push_back(findUpTo(sizes, size));
  for (size_t side : llvm::reverse(llvm::seq(sides.size())))
    for (rows[side] = std::ssize(sides[side]) - 1; rows[side] > 0 && std::isinf(rate(rows));)
      --rows[side];
  near = descend(sides, near, rate);
  rows = descend(sides, rows, rate);
  double cycles = rate(rate(near) <= rate(rows) ? near : rows);
  return {plan, cycles};
}

} // namespace faltung::cpu
