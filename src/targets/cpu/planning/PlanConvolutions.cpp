#include "targets/cpu/planning/PlanConvolutions.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/OrientProducts.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "stablehlo/Steps.h"
#include "targets/Footprint.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/ChoosePlan.h"
#include "targets/cpu/planning/ListAlgorithms.h"
#include "targets/cpu/planning/ShrinkFilters.h"
#include "targets/cpu/planning/SplitTotals.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// A load, the combining instruction and a store.
constexpr int64_t instructionsPerTotal = 3;
constexpr StringLiteral cyclesAttributeName = "cpu.cycles", spareAttributeName = "cpu.spare_bytes";

int64_t instructionsOf(Region &region) {
  RegionCost cost = costOf(region);
  return cost.reads + cost.arithmetic + (cost.isExpensive ? 16 : 0);
}

FailureOr<StringRef> getForcedMethod(ModuleOp module) {
  Attribute method = module->getAttr("cpu.method");
  if (method && !isa<StringAttr>(method))
    return emitError(module.getLoc()) << "cpu.method must be a string, but is " << method;
  return method ? cast<StringAttr>(method).getValue() : "";
}

LogicalResult checkMethod(Location loc, const ConvProblem &problem, const CpuDescription &cpu) {
  if (problem.method.empty())
    return success();
  std::set<std::string> methods;
  for (const ConvPlan &plan : listAlgorithms(problem, cpu))
    methods.insert(plan.describeMethod());
  if (methods.contains(problem.method.str()))
    return success();
  return emitError(loc) << "cpu.method is '" << problem.method << "', but on " << cpu.name
                        << " this convolution can only take '" << llvm::join(methods, "', '")
                        << "'";
}

/// The filter is widened as it is packed, so that the products need not do that.
void packFilter(ConvOp conv, const ConvPlan &plan) {
  OpBuilder builder(findInvariantScope(conv.getFilter()));
  auto attribute = cast<PlanAttrInterface>(PlanAttr::get(conv.getContext(), plan));
  auto type = RankedTensorType::get({ConvLayout(conv.getGeometry(), plan).storedElements},
                                    conv.getSumType());
  auto pack = PackFilterOp::create(builder, conv.getLoc(), type, conv.getGeometry(),
                                   conv.getUnsignedFilter(), attribute);
  pack.getFilter().takeBody(conv.getFilter());
  conv.setUnsignedFilter(false);
  conv.getPackedMutable().assign(pack.getResult());
  conv.setPlanAttr(attribute);
}

} // namespace

LogicalResult planConvolutions(ModuleOp module, bool allowWinograd) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  FailureOr<StringRef> method = getForcedMethod(module);
  if (failed(cpu) || failed(method))
    return failure();
  graph::WeightAnalysis weights(module);
  DenseMap<GeometryAttr, SmallVector<std::pair<ConvProblem, SmallVector<RatedPlan, 0>>, 0>> plans;
  SmallVector<ConvOp> convs;
  SmallVector<PlanLadder> ladders;
  for (ConvOp conv : collectOps<ConvOp>(module)) {
    if (conv.getPlan())
      continue;
    Type type = conv.getSumType();
    ConvProblem problem{.geometry = conv.getGeometry(),
                        .elementBytes = getStorageBytes(type),
                        .inputInstructions =
                            instructionsOf(conv.getInput()) + (conv.getInputType() == type ? 0 : 1),
                        .outputInstructions = instructionsOf(conv.getOutput()) +
                                              instructionsPerTotal * std::ssize(conv.getTotals()),
                        .inputOrder = findInputOrder(conv),
                        .resultOrder = findResultOrder(conv),
                        .isInputPlain = findPlainInput(conv).has_value(),
                        .isFilterPrepared = weights.readsOnlyWeights(conv.getFilter()) ||
                                            findInvariantScope(conv.getFilter()) != conv,
                        .allowsWinograd = allowWinograd && type.isF32(),
                        .method = *method};
    if (failed(checkMethod(conv.getLoc(), problem, *cpu)))
      return failure();
    auto &known = plans[problem.geometry];
    auto *entry = llvm::find_if(known, [&](auto &solved) { return solved.first == problem; });
    if (entry == known.end())
      entry = &known.emplace_back(problem, listPlans(problem, *cpu));
    convs.push_back(conv);
    ladders.emplace_back(problem, entry->second, stablehlo::countRuns(conv));
  }
  if (auto mostSpare = module->getAttrOfType<IntegerAttr>(mostSpareAttributeName))
    shrinkFilters(ladders, mostSpare.getInt());

  PlanTotals totals;
  for (auto [conv, ladder] : llvm::zip_equal(convs, ladders)) {
    packFilter(conv, ladder.plan());
    splitTotals(conv, ConvLayout(conv.getGeometry(), ladder.plan()).getTaskBox());
    totals.cycles += ladder.cycles();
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
