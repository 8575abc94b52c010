#include "targets/cpu/planning/Planner.h"

#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/ChoosePlan.h"
#include "targets/cpu/planning/SizeClass.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// What a size's own plan must save: a good part of the time that its kernel takes to compile, and
/// a share that is worth a second packed filter.
constexpr double leastSavedCycles = 4e7, leastSavedShare = 0.08;

std::string keyOf(const ConvProblem &problem, kernel::GeometryAttr geometry) {
  std::string key = llvm::formatv(
      "{0} {1} {2} {3} {4} {5} {6} {7} {8} {9} {10} {11}", problem.method, problem.elementBytes,
      problem.inputInstructions, problem.outputInstructions, static_cast<int>(problem.inputOrder),
      static_cast<int>(problem.resultOrder), problem.isInputPlain, problem.isFilterPrepared,
      problem.allowsWinograd, geometry.getGroups(), geometry.getInputChannels(),
      geometry.getOutputChannels());
  for (kernel::AxisAttr axis : geometry.getAxes())
    key += llvm::formatv(", {0} {1} {2} {3} {4} {5}", axis.getOutput(), axis.getWindow(),
                         axis.getStride(), axis.getPadding(), axis.getInputDilation(),
                         axis.getWindowDilation());
  return key;
}

std::string encodePlans(ArrayRef<RatedPlan> plans) {
  runtime::Encoder out;
  out.u64(plans.size());
  for (const RatedPlan &rated : plans) {
    out.u64(std::bit_cast<uint64_t>(rated.cycles));
    encodePlan(rated.plan, out);
  }
  return out.bytes();
}

SmallVector<RatedPlan, 0> decodePlans(std::string_view bytes) {
  runtime::Decoder in(bytes);
  SmallVector<RatedPlan, 0> plans(in.u64());
  for (RatedPlan &rated : plans) {
    rated.cycles = std::bit_cast<double>(in.u64());
    rated.plan = decodePlan(in);
  }
  return plans;
}

} // namespace

const Planner::Plans &Planner::search(const ConvProblem &problem, bool isForClass) {
  std::string key = keyOf(problem, problem.geometry);
  if (isForClass) {
    key.clear();
    for (kernel::GeometryAttr sample : SizeClass(problem.geometry).samples())
      key += keyOf(problem, sample) + ";";
  }
  Plans &plans = searched[key];
  if (!plans.empty())
    return plans;
  key = "plans for " + cpuKey + " of " + key;
  if (std::optional<std::string> known = store.find(key))
    return plans = decodePlans(*known);
  const ConvPlan *preferred = nullptr;
  if (auto geometry = isForClass ? SizeClass(problem.geometry).findLarge() : std::nullopt) {
    ConvProblem large = problem;
    large.geometry = *geometry;
    preferred = &search(large, /*isForClass=*/true).front().plan;
  }
  plans = PlanLadder(
              problem,
              isForClass ? listPlansForClass(problem, cpu, preferred) : listPlans(problem, cpu), 1)
              .listRungs();
  store.keep(key, encodePlans(plans));
  return plans;
}

Planner::Plans Planner::choosePlans(const ConvProblem &problem, int64_t runs) {
  Plans plans = search(problem, /*isForClass=*/true);
  double cycles = refitBlocks(problem, cpu, plans.front().plan).cycles;
  double needed = std::max(leastSavedCycles / static_cast<double>(runs), leastSavedShare * cycles);
  // The search is not worth its time unless this size suits the plan worse than the usual one does.
  double usual = plans.front().cycles * static_cast<double>(countPositions(problem.geometry)) /
                 static_cast<double>(countPositions(SizeClass(problem.geometry).usual()));
  if (cycles - usual >= needed / 2)
    if (const Plans &own = search(problem, /*isForClass=*/false);
        own.front().cycles + needed <= cycles)
      return own;
  double scale = cycles / plans.front().cycles;
  for (RatedPlan &rated : plans)
    rated.cycles *= scale;
  return plans;
}

SmallVector<PlanLadder> Planner::listLadders(ArrayRef<Layer> layers) {
  // Layers of one geometry mostly share a kernel.
  DenseMap<kernel::GeometryAttr, int64_t> runs;
  for (const Layer &layer : layers)
    runs[layer.problem.geometry] += layer.runs;
  std::map<std::string, Plans> chosen;
  return llvm::map_to_vector(layers, [&](const Layer &layer) {
    const ConvProblem &problem = layer.problem;
    Plans &plans = chosen[keyOf(problem, problem.geometry)];
    if (plans.empty())
      plans = choosePlans(problem, std::max<int64_t>(runs[problem.geometry], 1));
    return PlanLadder(problem, plans, static_cast<double>(layer.runs));
  });
}

} // namespace faltung::cpu
