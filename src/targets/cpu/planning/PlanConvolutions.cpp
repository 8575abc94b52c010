#include "targets/cpu/planning/PlanConvolutions.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/OrientProducts.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "stablehlo/Steps.h"
#include "support/Integers.h"
#include "targets/Footprint.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/ChoosePlan.h"
#include "targets/cpu/planning/Explain.h"
#include "targets/cpu/planning/FilterGeometry.h"
#include "targets/cpu/planning/FindZeros.h"
#include "targets/cpu/planning/ListAlgorithms.h"
#include "targets/cpu/planning/Planner.h"
#include "targets/cpu/planning/SizeClass.h"
#include "targets/cpu/planning/SplitTotals.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// A load, the combining instruction and a store.
constexpr int64_t instructionsPerTotal = 3;
/// A copy of a smaller filter is not missed.
constexpr int64_t leastElementsInPlace = 8 << 20;
constexpr StringLiteral cyclesAttributeName = "cpu.cycles", spareAttributeName = "cpu.spare_bytes";

int64_t instructionsOf(Region &region) {
  RegionCost cost = costOf(region);
  return cost.reads + cost.arithmetic + (cost.isExpensive ? expensiveInstructions : 0);
}

FailureOr<StringRef> getForcedMethod(ModuleOp module) {
  Attribute method = module->getAttr("cpu.method");
  if (method && !isa<StringAttr>(method))
    return emitError(module.getLoc()) << "cpu.method must be a string, but is " << method;
  return method ? cast<StringAttr>(method).getValue() : "";
}

LogicalResult checkMethod(Location loc, ConvProblem problem, const CpuDescription &cpu) {
  if (problem.method.empty())
    return success();
  std::set<std::string> methods;
  problem.geometry = SizeClass(problem.geometry).usual();
  for (const ConvPlan &plan : listAlgorithms(problem, cpu))
    methods.insert(plan.describeMethod());
  if (methods.contains(problem.method.str()))
    return success();
  return emitError(loc) << "cpu.method is '" << problem.method << "', but on " << cpu.name
                        << " this convolution can only take '" << llvm::join(methods, "', '")
                        << "'";
}

/// That changes no result. It costs a little time, and saves a copy of the filter.
bool shouldReadFilterInPlace(ConvOp conv, const ConvPlan &plan) {
  GeometryAttr geometry = conv.getGeometry();
  return plan.transformsFilterLate && geometry.getInputChannels() % plan.lanes == 0 &&
         geometry.getOutputChannels() % plan.columns == 0 &&
         productOf(geometry.getFilterExtents()) >= leastElementsInPlace &&
         hasPlainFilter(conv.getFilter(), geometry);
}

/// The op that packs the filter says nothing of the size, so that the programs of several sizes can
/// share its result.
void packFilter(ConvOp conv, const ConvPlan &plan) {
  OpBuilder builder(findInvariantScope(conv.getFilter()));
  auto attributeOf = [&](const ConvPlan &value) {
    return cast<PlanAttrInterface>(PlanAttr::get(conv.getContext(), value));
  };
  Type half = plan.algorithm == Algorithm::Winograd ? nullptr : findHalfType(conv);
  auto type = RankedTensorType::get({ConvLayout(conv.getGeometry(), plan).storedElements},
                                    half ? half : conv.getSumType());
  ConvPlan packing = plan.forPacking();
  auto pack = PackFilterOp::create(builder, conv.getLoc(), type,
                                   getFilterGeometry(conv.getGeometry(), packing.tile),
                                   conv.getUnsignedFilter(), attributeOf(packing));
  if (plan.readsFilterInPlace) {
    IRMapping values;
    conv.getFilter().cloneInto(&pack.getFilter(), values);
  } else {
    pack.getFilter().takeBody(conv.getFilter());
  }
  conv.setUnsignedFilter(false);
  conv.getPackedMutable().assign(pack.getResult());
  conv.setPlanAttr(attributeOf(plan));
}

} // namespace

ConvProblem describeProblem(ConvOp conv, graph::WeightAnalysis &weights, bool allowFastAlgorithms,
                            StringRef method) {
  Type type = conv.getSumType();
  return {.geometry = conv.getGeometry(),
          .elementBytes = getStorageBytes(type),
          .hasHalfFilter = findHalfType(conv) != nullptr,
          .canPairChannels = canPairChannels(conv),
          .inputInstructions =
              instructionsOf(conv.getInput()) + (conv.getInputType() == type ? 0 : 1),
          .outputInstructions = instructionsOf(conv.getOutput()) +
                                instructionsPerTotal * std::ssize(conv.getTotals()),
          .inputOrder = findInputOrder(conv),
          .resultOrder = findResultOrder(conv),
          .isInputPlain = hasPlainInput(conv),
          .isPointwise = isPointwise(conv.getGeometry()),
          .expectsZeros = type.isF32() && hasRectifiedInput(conv),
          .patterns = findPatterns(conv),
          .isFilterPrepared = weights.readsOnlyWeights(conv.getFilter()) ||
                              findInvariantScope(conv.getFilter()) != conv,
          .allowsFastAlgorithms = allowFastAlgorithms && type.isF32(),
          .method = method};
}

RatedPlan fitPlan(ConvOp conv, const ConvProblem &problem, const CpuDescription &cpu,
                  const ConvPlan &usual) {
  RatedPlan rated = refitBlocks(problem, cpu, usual);
  rated.plan.readsFilterInPlace = shouldReadFilterInPlace(conv, rated.plan);
  return rated;
}

void applyPlan(ConvOp conv, const ConvPlan &plan) {
  packFilter(conv, plan);
  splitTotals(conv, ConvLayout(conv.getGeometry(), plan).getTaskBox());
}

LogicalResult planConvolutions(ModuleOp module, bool allowFastAlgorithms, Store &store,
                               Revise revise) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  FailureOr<StringRef> method = getForcedMethod(module);
  if (failed(cpu) || failed(method))
    return failure();
  graph::WeightAnalysis weights(module);
  SmallVector<ConvOp> convs = collectOps<ConvOp>(module);
  llvm::erase_if(convs, [](ConvOp conv) { return conv.getPlan().has_value(); });
  SmallVector<Layer> layers;
  for (ConvOp conv : convs) {
    layers.push_back(
        {describeProblem(conv, weights, allowFastAlgorithms, *method), stablehlo::countRuns(conv)});
    if (failed(checkMethod(conv.getLoc(), layers.back().problem, *cpu)))
      return failure();
  }
  Planner planner(*cpu, store);
  SmallVector<Origin> origins;
  SmallVector<PlanLadder> ladders = planner.listLadders(layers, &origins);
  if (auto mostSpare = module->getAttrOfType<IntegerAttr>(mostSpareAttributeName))
    shrinkFilters(ladders, mostSpare.getInt());

  PlanTotals totals;
  for (auto [conv, layer, ladder, origin] : llvm::zip_equal(convs, layers, ladders, origins)) {
    auto [planned, cycles] = fitPlan(conv, layer.problem, *cpu, ladder.plan());
    std::vector<std::string> reasons = explainChoice(layer.problem, origin, ladder);
    FailureOr<ConvPlan> plan =
        revise ? revise(conv, layer.problem, planned, reasons) : FailureOr<ConvPlan>(planned);
    if (failed(plan))
      return failure();
    llvm::append_range(reasons, explainExclusions(conv, layer.problem, origin, *plan));
    applyPlan(conv, *plan);
    attachReasons(conv, reasons);
    totals.cycles += cycles * static_cast<double>(layer.runs);
    totals.spareBytes += ladder.spareBytes();
  }
  if (!convs.empty()) {
    Builder builder(module);
    module->setAttr(cyclesAttributeName, builder.getF64FloatAttr(totals.cycles));
    module->setAttr(spareAttributeName, builder.getI64IntegerAttr(totals.spareBytes));
  }
  return success();
}

PlanTotals PlanTotals::readFrom(ModuleOp module) {
  auto cycles = module->getAttrOfType<FloatAttr>(cyclesAttributeName);
  auto spare = module->getAttrOfType<IntegerAttr>(spareAttributeName);
  return cycles && spare ? PlanTotals{cycles.getValueAsDouble(), spare.getInt()} : PlanTotals();
}

} // namespace faltung::cpu
