#include "targets/cpu/planning/PlanConvolutions.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/OrientProducts.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/IndexSpace.h"
#include "targets/cpu/planning/ChoosePlan.h"
#include "targets/cpu/planning/ListAlgorithms.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;

namespace faltung::cpu {
namespace {

int64_t instructionsOf(Region &region) {
  kernel::RegionCost cost = kernel::costOf(region);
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

} // namespace

LogicalResult planConvolutions(ModuleOp module, bool allowWinograd) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  FailureOr<StringRef> method = getForcedMethod(module);
  if (failed(cpu) || failed(method))
    return failure();
  graph::WeightAnalysis weights(module);
  DenseMap<kernel::GeometryAttr, SmallVector<std::pair<ConvProblem, ConvPlan>, 0>> plans;
  for (kernel::ConvOp conv : kernel::collectOps<kernel::ConvOp>(module)) {
    if (conv.getPlan())
      continue;
    Type type = conv.getSumType();
    ConvProblem problem{.geometry = conv.getGeometry(),
                        .elementBytes = kernel::getStorageBytes(type),
                        .inputInstructions = instructionsOf(conv.getInput()),
                        .outputInstructions = instructionsOf(conv.getOutput()),
                        .inputOrder = findInputOrder(conv),
                        .resultOrder = findResultOrder(conv),
                        .isInputPlain = findPlainInput(conv).has_value(),
                        .isFilterPrepared = weights.readsOnlyWeights(conv.getFilter()) ||
                                            kernel::findInvariantScope(conv.getFilter()) != conv,
                        .allowsWinograd = allowWinograd && type.isF32(),
                        .method = *method};
    if (failed(checkMethod(conv.getLoc(), problem, *cpu)))
      return failure();
    auto &known = plans[problem.geometry];
    auto *entry = llvm::find_if(known, [&](auto &solved) { return solved.first == problem; });
    if (entry == known.end())
      entry = &known.emplace_back(problem, choosePlan(problem, *cpu));

    OpBuilder builder(kernel::findInvariantScope(conv.getFilter()));
    DictionaryAttr plan = entry->second.toAttribute(conv.getContext());
    int64_t elements = ConvLayout(problem.geometry, entry->second).storedElements;
    auto pack = kernel::PackFilterOp::create(
        builder, conv.getLoc(), RankedTensorType::get({elements}, type), problem.geometry, plan);
    pack.getFilter().takeBody(conv.getFilter());
    conv.getPackedMutable().assign(pack.getResult());
    conv.setPlanAttr(plan);
  }
  return success();
}

} // namespace faltung::cpu
