#include "targets/cpu/planning/ChoosePlan.h"

#include "kernel/indexing/IndexSpace.h"
#include "support/SortStably.h"
#include "targets/cpu/planning/WinogradTransforms.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// Keeps a layer's error several times below 1e-4 of its largest result.
constexpr double maxErrorGrowth = 40;
/// A transformed filter that is larger than this is transformed block by block as it is used.
constexpr int64_t maxTransformedFilterBytes = int64_t{48} << 20;
constexpr int64_t maxBlockSteps = 384;
constexpr int64_t maxChannelBlock = 2048;
/// Rows that are not evenly spaced need an address register each.
constexpr int64_t maxScatteredRows = 8;
constexpr int64_t maxRows = 14;
/// A larger region is not written out once for each register.
constexpr int64_t maxCopiedInstructions = 24;

/// The sizes that cut `total` into nearly equal pieces, in multiples of `unit`, thinned out.
SmallVector<int64_t> evenPieces(int64_t total, int64_t unit, int64_t most) {
  SmallVector<int64_t> sizes;
  int64_t units = divideUp(total, unit);
  for (int64_t size = 1; size <= std::min(units, std::max<int64_t>(most / unit, 1)); ++size) {
    bool isEven = divideUp(units, divideUp(units, size)) == size;
    if (isEven && (size <= 16 || units % size == 0 || size * unit > sizes.back() * 9 / 8))
      sizes.push_back(size * unit);
  }
  return sizes;
}

/// The rows of `vectors` sums each that the registers hold, beside a row of the filter.
int64_t fitRows(const CpuDescription &cpu, int64_t vectors, int64_t most) {
  // For the broadcast input, and for the product where multiplying and adding are two instructions.
  int64_t spare = cpu.hasFma ? 1 : 2;
  return std::clamp<int64_t>((cpu.vectorRegisters - vectors - spare) / vectors, 1, most);
}

/// Finds the blocking for one algorithm and register tile, by changing one or two sizes at a time
/// for as long as the estimate falls.
class BlockSearch {
public:
  BlockSearch(const ConvProblem &problem, const CpuDescription &cpu, ConvPlan start)
      : problem(problem), cpu(cpu), plan(std::move(start)) {
    plan.block.assign(plan.tile.size(), 1);
    plan.outputBlock = plan.columns;
    ConvLayout layout(problem.geometry, plan);
    for (const AxisLayout &axis : layout.axes)
      choices.push_back(evenPieces(axis.steps, 1, maxBlockSteps));
    if (plan.algorithm == Algorithm::Sliding)
      choices.back() = evenPieces(layout.axes.back().steps, plan.rows, maxBlockSteps);

    // The phases of a dilated input share one patch, so it holds all channels.
    bool needsWholeVectors = layout.isWinograd() || plan.algorithm == Algorithm::InnerProduct;
    int64_t inputs = roundUp(layout.inputChannels, needsWholeVectors ? plan.lanes : 1);
    choices.push_back(layout.phases > 1 || plan.writesFromRegisters || inputs <= plan.lanes
                          ? SmallVector<int64_t>{inputs}
                          : evenPieces(inputs, plan.lanes, maxChannelBlock));
    choices.push_back(plan.algorithm == Algorithm::InnerProduct
                          ? SmallVector<int64_t>{layout.outputChannels}
                          : evenPieces(layout.outputChannels, plan.columns, maxChannelBlock));
  }

  /// Starts from blocks of about `rows` rows.
  std::pair<double, ConvPlan> run(int64_t rows) {
    size_t axes = plan.tile.size();
    SmallVector<size_t> picks(choices.size());
    auto nearest = [&](size_t which, int64_t size) {
      return std::max<size_t>(llvm::upper_bound(choices[which], size) - choices[which].begin(), 1) -
             1;
    };
    for (size_t axis = axes; axis-- > 0;) {
      picks[axis] = nearest(axis, axis > 0 ? std::min<int64_t>(rows, 16) : rows);
      rows /= choices[axis][picks[axis]];
    }
    picks[axes] = nearest(axes, 64);
    picks[axes + 1] = nearest(axes + 1, 128);

    double best = evaluate(picks);
    auto attempt = [&](const SmallVector<size_t> &trial) {
      for (auto [pick, sizes] : llvm::zip(trial, choices))
        if (pick >= sizes.size())
          return;
      if (double cycles = evaluate(trial); cycles < best)
        std::tie(best, picks) = std::pair(cycles, trial);
    };
    for (double before = INFINITY; best < before;) {
      before = best;
      for (size_t a = 0; a < choices.size(); ++a) {
        for (SmallVector<size_t> trial = picks; size_t pick : llvm::seq(choices[a].size())) {
          trial[a] = pick;
          attempt(trial);
        }
        for (size_t b = 0; b < choices.size(); ++b) {
          for (size_t move = 0; a != b && move < 4; ++move) {
            SmallVector<size_t> trial = picks;
            trial[a] += 1 + move % 2;
            trial[b] -= 1 + move / 2;
            attempt(trial);
          }
        }
      }
    }
    evaluate(picks);
    return {best, plan};
  }

private:
  double evaluate(ArrayRef<size_t> picks) {
    size_t axes = plan.tile.size();
    for (size_t axis = 0; axis < axes; ++axis)
      plan.block[axis] = choices[axis][picks[axis]];
    plan.inputBlock = choices[axes][picks[axes]];
    plan.outputBlock = choices[axes + 1][picks[axes + 1]];
    if (plan.algorithm != Algorithm::Sliding)
      chooseRows();
    return estimateCycles(problem, ConvLayout(problem.geometry, plan), cpu);
  }

  void chooseRows() {
    ConvLayout shape(problem.geometry, plan);
    int64_t vectors =
        plan.algorithm == Algorithm::InnerProduct ? plan.outputBlock : plan.columns / plan.lanes;
    int64_t most = fitRows(cpu, vectors, shape.rowStride ? maxRows : maxScatteredRows);
    // Of the heights that need the fewest register tiles, or one or two more, the least wasteful.
    plan.rows = most;
    for (int64_t rows = most - 1; rows >= std::max(most - 2, most * 3 / 4); --rows)
      if (rows > 0 && roundUp(shape.rows, rows) * 50 < roundUp(shape.rows, plan.rows) * 49)
        plan.rows = rows;
    plan.rows = divideUp(shape.rows, divideUp(shape.rows, plan.rows));
  }

  const ConvProblem &problem;
  const CpuDescription &cpu;
  ConvPlan plan;
  /// The sizes to try for each axis, then for the input and the output channels.
  SmallVector<SmallVector<int64_t>> choices;
};

SmallVector<int64_t> tileSizesFor(kernel::AxisAttr axis) {
  SmallVector<int64_t> sizes = {1};
  if (axis.getWindow() < 2 || axis.getStride() != 1 || axis.getWindowDilation() != 1)
    return sizes;
  for (int64_t size = 2; size + axis.getWindow() - 1 <= maxWinogradPoints; ++size)
    if (size <= axis.getOutput())
      sizes.push_back(size);
  return sizes;
}

/// The accurate tiles that multiply least, and for which more effort is therefore worthwhile.
SmallVector<SmallVector<int64_t, 4>> promisingTiles(kernel::GeometryAttr geometry) {
  // Permutations of one tile rank alike here but suit the caches differently, so keep many.
  constexpr size_t kept = 40;
  struct Candidate {
    SmallVector<int64_t, 4> tile;
    double errorGrowth = 1;
    double work = 1;
    double points = 1;
  };
  // More points leave less room in the caches, which is worth some multiplications.
  auto isBetter = [](const Candidate &a, const Candidate &b) {
    return a.work * std::pow(a.points, 0.25) < b.work * std::pow(b.points, 0.25);
  };
  SmallVector<Candidate> candidates(1);
  for (kernel::AxisAttr axis : llvm::reverse(geometry.getAxes())) {
    SmallVector<Candidate> longer;
    for (const Candidate &candidate : candidates) {
      for (int64_t size : tileSizesFor(axis)) {
        Candidate next = candidate;
        AxisLayout layout(axis, size, 1);
        next.tile.insert(next.tile.begin(), size);
        next.work *= static_cast<double>(layout.steps * layout.points * layout.taps);
        next.points *= static_cast<double>(layout.points);
        if (size > 1)
          next.errorGrowth *= getWinogradTransforms(size, axis.getWindow()).errorGrowth;
        if (next.errorGrowth <= maxErrorGrowth)
          longer.push_back(next);
      }
    }
    sortStably(longer, isBetter);
    longer.truncate(std::min(longer.size(), 4 * kept));
    candidates = longer;
  }

  // The best few for each number of transformed axes.
  SmallVector<SmallVector<int64_t, 4>> tiles;
  SmallVector<size_t> taken(geometry.getAxes().size() + 1);
  for (const Candidate &candidate : candidates) {
    size_t transformed = candidate.tile.size() - llvm::count(candidate.tile, 1);
    if (transformed > 0 && taken[transformed]++ < kept / 2)
      tiles.push_back(candidate.tile);
  }
  return tiles;
}

bool hasDilatedInput(kernel::GeometryAttr geometry) {
  return llvm::any_of(geometry.getAxes(),
                      [](kernel::AxisAttr axis) { return axis.getInputDilation() > 1; });
}

/// One for each length of run that fits the registers, beside a row of the filter.
SmallVector<ConvPlan> listSlidingPlans(const ConvProblem &problem, const CpuDescription &cpu,
                                       ConvPlan plan) {
  SmallVector<ConvPlan> plans;
  if (problem.inputOrder != MemoryOrder::ChannelsLast ||
      problem.resultOrder != MemoryOrder::ChannelsLast || hasDilatedInput(problem.geometry) ||
      std::max(problem.inputInstructions, problem.outputInstructions) > maxCopiedInstructions)
    return plans;
  kernel::AxisAttr last = problem.geometry.getAxes().back();
  plan.algorithm = Algorithm::Sliding;
  plan.columns = plan.lanes;
  int64_t most = std::min({cpu.vectorRegisters - last.getWindow() - 2, maxRows, last.getOutput()});
  for (plan.rows = most; plan.rows >= std::min<int64_t>(4, last.getOutput()); --plan.rows)
    plans.push_back(plan);
  return plans;
}

/// Adds the variants of direct plans that copy less.
void addShortCuts(const ConvProblem &problem, SmallVector<ConvPlan> &plans) {
  auto addVariants = [&](bool ConvPlan::*flag) {
    for (ConvPlan plan : llvm::to_vector(plans)) {
      plan.*flag = true;
      plans.push_back(plan);
    }
  };
  int64_t lanes = plans.front().lanes;
  if (problem.isInputPlain)
    addVariants(&ConvPlan::readsInPlace);
  auto leavesNoGaps = [](kernel::AxisAttr axis) {
    return axis.getWindowDilation() == 1 && axis.getStride() <= axis.getWindow();
  };
  if (problem.inputOrder == MemoryOrder::PositionsLast &&
      problem.geometry.getInputChannels() < lanes &&
      llvm::all_of(problem.geometry.getAxes(), leavesNoGaps))
    addVariants(&ConvPlan::hasPlanarPatch);
  if (problem.resultOrder == MemoryOrder::ChannelsLast &&
      problem.geometry.getOutputChannels() >= lanes &&
      problem.outputInstructions <= maxCopiedInstructions)
    addVariants(&ConvPlan::writesFromRegisters);
}

/// Each algorithm that applies, with everything but its blocking.
SmallVector<ConvPlan> listAlgorithms(const ConvProblem &problem, const CpuDescription &cpu) {
  kernel::GeometryAttr geometry = problem.geometry;
  ConvPlan plan;
  plan.tile.assign(geometry.getAxes().size(), 1);
  plan.lanes = cpu.vectorBytes / problem.elementBytes;
  SmallVector<ConvPlan> plans;
  auto addWidths = [&](int64_t channels) {
    int64_t widest =
        std::min(cpu.vectorRegisters >= 32 ? int64_t{4} : 3, divideUp(channels, plan.lanes));
    for (int64_t vectors = std::min<int64_t>(widest, 2); vectors <= widest; ++vectors) {
      plan.columns = vectors * plan.lanes;
      plans.push_back(plan);
    }
    if (widest > 1 && divideUp(channels, plan.lanes) % 2 == 1) {
      plan.columns = plan.lanes;
      plans.push_back(plan);
    }
  };

  int64_t inputs = geometry.getInputChannels();
  int64_t outputs = geometry.getOutputChannels();
  if (geometry.isDepthwise()) {
    plan.algorithm = Algorithm::Depthwise;
    addWidths(geometry.getGroups());
    llvm::append_range(plans, listSlidingPlans(problem, cpu, plan));
    return plans;
  }
  addWidths(outputs);
  addShortCuts(problem, plans);
  if (outputs <= 4 && 2 * outputs <= plan.lanes && inputs >= plan.lanes) {
    plans.push_back(plan);
    plans.back().algorithm = Algorithm::InnerProduct;
    plans.back().columns = 1;
  }

  if (!problem.allowsWinograd || inputs < 8 || hasDilatedInput(geometry))
    return plans;
  plan.algorithm = Algorithm::Winograd;
  for (const SmallVector<int64_t, 4> &tile : promisingTiles(geometry)) {
    plan.tile = tile;
    int64_t bytes = geometry.getGroups() * inputs * outputs * problem.elementBytes;
    for (auto [axis, size] : llvm::zip(geometry.getAxes(), tile))
      bytes *= size + axis.getWindow() - 1;
    for (bool isLate : {false, true}) {
      plan.transformsFilterLate = isLate;
      if (isLate ? bytes > cpu.l2Bytes : bytes <= maxTransformedFilterBytes)
        addWidths(outputs);
    }
  }
  return plans;
}

} // namespace

ConvPlan choosePlan(const ConvProblem &problem, const CpuDescription &cpu) {
  std::pair<double, ConvPlan> best = {INFINITY, {}};
  for (const ConvPlan &start : listAlgorithms(problem, cpu)) {
    BlockSearch search(problem, cpu, start);
    for (int64_t rows : {24, 192}) {
      std::pair<double, ConvPlan> found = search.run(rows);
      bool isHopeless = found.first > 1.2 * best.first;
      if (found.first < best.first)
        best = std::move(found);
      if (isHopeless)
        break;
    }
  }

  ConvPlan &plan = best.second;
  ConvLayout layout(problem.geometry, plan);
  plan.streamsFilter = layout.packedElements * problem.elementBytes > cpu.l2Bytes / 4;
  plan.streamsScratch =
      layout.isWinograd() &&
      layout.points * (layout.gridPlane + layout.sumPlane) * problem.elementBytes > cpu.l2Bytes / 2;
  if (layout.isWinograd())
    plan.directRows = fitRows(cpu, plan.columns / plan.lanes, maxScatteredRows);
  // Enough multiply-adds between two branches that the loop itself costs nothing.
  int64_t accumulators = divideUp(plan.rows * plan.columns, plan.lanes);
  if (plan.algorithm == Algorithm::Direct || plan.algorithm == Algorithm::Winograd)
    for (int64_t unroll = 2; unroll <= 4 && unroll * accumulators <= 72; ++unroll)
      if (plan.inputBlock % unroll == 0 && layout.inputChannels % unroll == 0)
        plan.unroll = unroll;
  return plan;
}

} // namespace faltung::cpu
