#include "targets/cpu/planning/ListAlgorithms.h"

#include "support/Integers.h"
#include "targets/cpu/planning/ChooseBlocks.h"
#include "targets/cpu/planning/SizeClass.h"
#include "targets/cpu/planning/WinogradTiles.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// A transformed filter that is larger than this is transformed block by block as it is used.
constexpr int64_t maxTransformedFilterBytes = int64_t{48} << 20;
/// A larger region is not written out once for each register.
constexpr int64_t maxCopiedInstructions = 24;
/// The guard's contrasts hold for sums up to this length.
constexpr int64_t maxStrassenInputs = 4096;
constexpr int64_t rowVectors = 6;
constexpr int64_t leastSparseVectors = 8, leastSparseDepth = 32;

using Plans = SmallVector<ConvPlan, 0>;

bool hasDilatedInput(GeometryAttr geometry) {
  return llvm::any_of(geometry.getAxes(),
                      [](AxisAttr axis) { return axis.getInputDilation() > 1; });
}

/// The plan at each width of a register tile that suits this many channels.
Plans listWidths(ConvPlan plan, int64_t channels, const CpuDescription &cpu) {
  int64_t vectors = divideUp(channels, plan.lanes);
  int64_t widest = std::min<int64_t>(cpu.vectorRegisters >= 32 ? 4 : 3, vectors);
  auto widths = llvm::to_vector(llvm::seq_inclusive(std::min<int64_t>(widest, 2), widest));
  if (widest > 1 && vectors % 2 == 1)
    widths.push_back(1);
  return llvm::map_to_vector<0>(widths, [&](int64_t width) {
    plan.columns = width * plan.lanes;
    return plan;
  });
}

/// The ways in which a direct plan can copy less.
SmallVector<bool ConvPlan::*> listShortCuts(const ConvProblem &problem, const ConvPlan &blank) {
  auto leavesNoGaps = [](AxisAttr axis) {
    return axis.getWindowDilation() == 1 && axis.getStride() <= axis.getWindow();
  };
  SmallVector<bool ConvPlan::*> shortCuts;
  if (problem.canReadInPlace(blank))
    shortCuts.push_back(&ConvPlan::readsInPlace);
  if (problem.inputOrder == MemoryOrder::PositionsLast && !blank.pairsChannels &&
      problem.geometry.getInputChannels() < blank.lanes &&
      llvm::all_of(problem.geometry.getAxes(), leavesNoGaps))
    shortCuts.push_back(&ConvPlan::hasPlanarPatch);
  if (problem.resultOrder == MemoryOrder::ChannelsLast &&
      problem.geometry.getOutputChannels() >= blank.lanes &&
      problem.outputInstructions <= maxCopiedInstructions)
    shortCuts.push_back(&ConvPlan::writesFromRegisters);
  return shortCuts;
}

Plans listDirect(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &blank) {
  if (problem.geometry.isDepthwise())
    return {};
  Plans plans = listWidths(blank, problem.geometry.getOutputChannels(), cpu);
  // A single row needs many vectors, or each sum waits for its last product.
  if (countPositions(problem.geometry) == 1 &&
      problem.geometry.getOutputChannels() >= 4 * rowVectors * blank.lanes) {
    plans.truncate(1);
    plans.front().columns = rowVectors * blank.lanes;
  }
  for (bool ConvPlan::*shortCut : listShortCuts(problem, blank)) {
    for (ConvPlan plan : Plans(plans)) {
      plan.*shortCut = true;
      plans.push_back(plan);
    }
  }
  return plans;
}

Plans listPaired(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &blank) {
  if (!problem.canPairChannels || !problem.allowsFastAlgorithms ||
      (!cpu.hasQuickPairProducts && problem.method.empty()))
    return {};
  ConvPlan plan = blank;
  plan.pairsChannels = true;
  return listDirect(problem, cpu, plan);
}

/// Direct plans that skip zeros, at each width of a row whose sums hide each other's latency.
Plans listSparse(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &blank) {
  if (!problem.expectsZeros || problem.geometry.isDepthwise())
    return {};
  ConvPlan plan = blank;
  plan.columns = cpu.vectorRegisters / 8 * plan.lanes;
  plan.readsInPlace = problem.canReadInPlace(plan);
  int64_t most = std::min((cpu.vectorRegisters - 2) * plan.lanes,
                          roundUp(problem.geometry.getOutputChannels(), plan.columns));
  Plans plans;
  for (plan.sparseColumns = leastSparseVectors * plan.lanes; plan.sparseColumns <= most;
       plan.sparseColumns += plan.columns) {
    // The deepest piece that leaves a quarter of the first cache to the rows.
    int64_t depth =
        std::min(cpu.l1Bytes * 3 / 4 / (plan.sparseColumns * problem.elementBytes), maxSparseDepth);
    for (depth -= depth % plan.lanes; depth >= leastSparseDepth; depth -= plan.lanes) {
      if (problem.geometry.getInputChannels() % depth == 0) {
        plans.emplace_back(plan).sparseDepth = depth;
        break;
      }
    }
  }
  return plans;
}

Plans listInnerProduct(const ConvProblem &problem, const CpuDescription &, const ConvPlan &blank) {
  if (problem.geometry.getOutputChannels() > std::min<int64_t>(4, blank.lanes / 2) ||
      problem.geometry.getInputChannels() < blank.lanes)
    return {};
  ConvPlan plan = blank;
  plan.algorithm = Algorithm::InnerProduct;
  plan.columns = 1;
  return {plan};
}

Plans listWinograd(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &blank) {
  GeometryAttr geometry = problem.geometry;
  if (!problem.allowsFastAlgorithms || geometry.getInputChannels() < 2)
    return {};
  Plans plans;
  for (const WinogradTile &tile : listWinogradTiles(geometry, problem.patterns)) {
    ConvPlan plan = blank;
    plan.algorithm = Algorithm::Winograd;
    plan.tile = tile;
    plan.pattern = problem.patterns;
    ConvPlan single = plan;
    single.block.assign(tile.size(), 1);
    ConvLayout layout(geometry, single);
    int64_t bytes = layout.packedElements * problem.elementBytes;
    if (bytes <= maxTransformedFilterBytes)
      plans.append(listWidths(plan, geometry.getOutputChannels(), cpu));
    // With one width, all plans that transform late share their filter.
    plan.transformsFilterLate = true;
    plan.columns = plan.lanes * std::min(cpu.vectorRegisters / 8,
                                         divideUp(geometry.getOutputChannels(), plan.lanes));
    // Nesting makes even a small filter so much larger that a memory limit may leave no room for
    // it.
    bool isNested =
        llvm::any_of(layout.axes, [](const AxisLayout &axis) { return axis.scheme.inner; });
    if ((bytes > cpu.l2Bytes || isNested) && !hasDilatedInput(geometry))
      plans.push_back(plan);
  }
  return plans;
}

Plans listStrassen(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &blank) {
  int64_t inputs = problem.geometry.getInputChannels();
  int64_t outputs = problem.geometry.getOutputChannels();
  // A half filter would be four times as large, and checking a filter in each call does not pay.
  bool suitsFilter =
      !problem.hasHalfFilter && (problem.isFilterPrepared || !problem.method.empty());
  if (!problem.allowsFastAlgorithms || !problem.isPointwise || !suitsFilter ||
      problem.inputOrder != MemoryOrder::ChannelsLast ||
      problem.inputInstructions > maxCopiedInstructions || inputs % (2 * blank.lanes) != 0 ||
      inputs > maxStrassenInputs)
    return {};
  ConvPlan plan = blank;
  plan.algorithm = Algorithm::Strassen;
  Plans plans = listWidths(plan, outputs, cpu);
  llvm::erase_if(plans, [&](const ConvPlan &wide) { return outputs % wide.getPanelWidth() != 0; });
  return plans;
}

Plans listDepthwise(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &blank) {
  if (!problem.geometry.isDepthwise())
    return {};
  ConvPlan plan = blank;
  plan.algorithm = Algorithm::Depthwise;
  return listWidths(plan, problem.geometry.getGroups(), cpu);
}

/// One for each length of run that fits the registers, beside a row of the filter.
Plans listSliding(const ConvProblem &problem, const CpuDescription &cpu, const ConvPlan &blank) {
  if (!problem.geometry.isDepthwise() || hasDilatedInput(problem.geometry) ||
      problem.inputOrder != MemoryOrder::ChannelsLast ||
      problem.resultOrder != MemoryOrder::ChannelsLast ||
      std::max(problem.inputInstructions, problem.outputInstructions) > maxCopiedInstructions)
    return {};
  AxisAttr last = problem.geometry.getAxes().back();
  ConvPlan plan = blank;
  plan.algorithm = Algorithm::Sliding;
  plan.columns = plan.lanes;
  Plans plans;
  int64_t most = std::min({cpu.vectorRegisters - last.getWindow() - 2, maxRows, last.getOutput()});
  for (plan.rows = most; plan.rows >= std::min<int64_t>(4, last.getOutput()); --plan.rows)
    plans.push_back(plan);
  return plans;
}

} // namespace

Plans listAlgorithms(const ConvProblem &problem, const CpuDescription &cpu) {
  ConvPlan blank;
  blank.tile.assign(problem.geometry.getAxes().size(), 1);
  blank.lanes = cpu.vectorBytes / problem.elementBytes;
  Plans plans;
  for (auto list : {listDirect, listPaired, listSparse, listInnerProduct, listWinograd,
                    listStrassen, listDepthwise, listSliding})
    plans.append(list(problem, cpu, blank));
  return plans;
}

} // namespace faltung::cpu
