#include "targets/cpu/planning/Planner.h"

#include "support/SortStably.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/ChoosePlan.h"
#include "targets/cpu/planning/ListAlgorithms.h"
#include "targets/cpu/planning/SizeClass.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <set>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// What a size's own plan must save. If it needs a second packed filter, this share of its layer's
/// time, and of as large a part of the model's time as the filter is of the model's filters.
constexpr double leastSavedShare = 0.08;
/// In one call, a good part of the time that its kernel takes to compile; or less, down to a few
/// milliseconds, if that is still a share of the whole model which people would notice.
constexpr double ampleSavedCycles = 4e7, leastSavedCycles = 1.5e7, noticedShare = 0.025;
constexpr size_t closestRivals = 4;

std::string keyOf(const ConvProblem &problem, kernel::GeometryAttr geometry) {
  std::string key = llvm::formatv(
      "{0} {1} {2} {3} {4} {5} {6} {7} {8} {9} {10} {11}", problem.method, problem.elementBytes,
      problem.inputInstructions, problem.outputInstructions, static_cast<int>(problem.inputOrder),
      static_cast<int>(problem.resultOrder), problem.isInputPlain, problem.isFilterPrepared,
      problem.allowsFastAlgorithms, geometry.getGroups(), geometry.getInputChannels(),
      geometry.getOutputChannels());
  key += llvm::formatv(" {0} {1} {2} {3} [{4}]", problem.hasHalfFilter, problem.canPairChannels,
                       problem.expectsZeros, problem.isPointwise,
                       llvm::iterator_range(problem.patterns));
  for (kernel::AxisAttr axis : geometry.getAxes())
    key += llvm::formatv(", {0} {1} {2} {3} {4} {5}", axis.getOutput(), axis.getWindow(),
                         axis.getStride(), axis.getPadding(), axis.getInputDilation(),
                         axis.getWindowDilation());
  return key;
}

void encodePlans(ArrayRef<RatedPlan> plans, runtime::Encoder &out) {
  out.u64(plans.size());
  for (const RatedPlan &rated : plans) {
    out.u64(std::bit_cast<uint64_t>(rated.cycles));
    encodePlan(rated.plan, out);
  }
}

SmallVector<RatedPlan, 0> decodePlans(runtime::Decoder &in) {
  SmallVector<RatedPlan, 0> plans(in.u64());
  for (RatedPlan &rated : plans) {
    rated.cycles = std::bit_cast<double>(in.u64());
    rated.plan = decodePlan(in);
  }
  return plans;
}

SmallVector<RatedPlan, 0> listRivals(SmallVector<RatedPlan, 0> plans) {
  sortStably(plans, [](const RatedPlan &a, const RatedPlan &b) { return a.cycles < b.cycles; });
  SmallVector<RatedPlan, 0> rivals;
  std::set<std::string> methods, named;
  for (const RatedPlan &rated : plans) {
    bool isWanted =
        methods.insert(rated.plan.describeMethod()).second || rivals.size() < closestRivals;
    if (isWanted && named.insert(rated.plan.describe()).second)
      rivals.push_back(rated);
  }
  return rivals;
}

/// A sliding kernel is quick to compile, and the length of its run changes neither its packed
/// filter nor its results. So it may take one that suits the length of the last axis.
ConvPlan chooseRun(ConvProblem problem, const CpuDescription &cpu, const ConvPlan &usual) {
  problem.geometry = SizeClass(problem.geometry).usualWithOwnLastAxis();
  RatedPlan best{usual, (1 - leastSavedShare) * refitBlocks(problem, cpu, usual).cycles};
  for (const ConvPlan &other : listAlgorithms(problem, cpu)) {
    if (other.algorithm != Algorithm::Sliding)
      continue;
    ConvPlan plan = usual;
    plan.rows = plan.block.back() = other.rows;
    if (double cycles = refitBlocks(problem, cpu, plan).cycles; cycles < best.cycles)
      best = {plan, cycles};
  }
  return best.plan;
}

double countKeptBytes(const ConvProblem &problem, const ConvPlan &plan) {
  return problem.isFilterPrepared ? static_cast<double>(problem.countStoredBytes(plan)) : 0;
}

} // namespace

std::string keyOf(const ConvProblem &problem) { return keyOf(problem, problem.geometry); }

const Planner::Found &Planner::search(const ConvProblem &problem, bool isForClass) {
  std::string key = keyOf(problem);
  if (isForClass) {
    key.clear();
    for (kernel::GeometryAttr sample : SizeClass(problem.geometry).samples())
      key += keyOf(problem, sample) + ";";
  }
  Found &found = searched[key];
  if (!found.rungs.empty())
    return found;
  key = "plans for " + cpuKey + " of " + key;
  if (std::optional<std::string> known = store.find(key)) {
    runtime::Decoder in(*known);
    return found = {decodePlans(in), decodePlans(in)};
  }
  const ConvPlan *preferred = nullptr;
  if (auto geometry = isForClass ? SizeClass(problem.geometry).findLarge() : std::nullopt) {
    ConvProblem large = problem;
    large.geometry = *geometry;
    preferred = &search(large, /*isForClass=*/true).rungs.front().plan;
  }
  Plans plans = isForClass ? listPlansForClass(problem, cpu, preferred) : listPlans(problem, cpu);
  found = {PlanLadder(problem, plans, 1).listRungs(), listRivals(plans)};
  runtime::Encoder out;
  encodePlans(found.rungs, out);
  encodePlans(found.rivals, out);
  store.keep(key, out.bytes());
  return found;
}

Planner::Choice Planner::chooseForClass(const ConvProblem &problem) {
  const Found &found = search(problem, /*isForClass=*/true);
  Choice choice{found.rungs, {.rivals = found.rivals}};
  RatedPlan usual = choice.plans.front();
  if (usual.plan.algorithm == Algorithm::Sliding) {
    ConvPlan plan = chooseRun(problem, cpu, usual.plan);
    return {{{plan, refitBlocks(problem, cpu, plan).cycles}}, choice.origin};
  }
  double cycles = refitBlocks(problem, cpu, usual.plan).cycles;
  choice.misfit =
      cycles - usual.cycles * static_cast<double>(countPositions(problem.geometry)) /
                   static_cast<double>(countPositions(SizeClass(problem.geometry).usual()));
  for (RatedPlan &rated : choice.plans)
    rated.cycles *= cycles / usual.cycles;
  return choice;
}

void Planner::tryOwnPlans(const ConvProblem &problem, Choice &choice, double neededCycles,
                          double filterCycles) {
  const RatedPlan &usual = choice.plans.front();
  double withNewFilter =
      std::max(neededCycles, leastSavedShare * std::max(usual.cycles, filterCycles));
  // The search is worth its time if this size suits the plan worse than the usual one does. Only a
  // filter that is transformed late can serve other tiles.
  if (choice.misfit < (usual.plan.transformsFilterLate ? neededCycles : withNewFilter) / 4)
    return;
  const auto &[own, rivals] = search(problem, /*isForClass=*/false);
  bool sharesFilter = own.front().plan.forPacking() == usual.plan.forPacking();
  if (own.front().cycles + (sharesFilter ? neededCycles : withNewFilter) <= usual.cycles)
    choice = {own, {.isOwn = true, .rivals = rivals}};
}

SmallVector<PlanLadder> Planner::listLadders(ArrayRef<Layer> layers,
                                             SmallVectorImpl<Origin> *origins) {
  std::map<std::string, Choice> choices;
  SmallVector<Choice *> choiceOf;
  // Layers of one geometry mostly share a kernel.
  DenseMap<kernel::GeometryAttr, double> runs;
  double total = 0, totalBytes = 1;
  for (const Layer &layer : layers) {
    auto [entry, isNew] = choices.try_emplace(keyOf(layer.problem));
    if (isNew)
      entry->second = chooseForClass(layer.problem);
    choiceOf.push_back(&entry->second);
    runs[layer.problem.geometry] += static_cast<double>(layer.runs);
    total += entry->second.plans.front().cycles * static_cast<double>(layer.runs);
    totalBytes += countKeptBytes(layer.problem, entry->second.plans.front().plan);
  }
  double needed = std::clamp(noticedShare * total, leastSavedCycles, ampleSavedCycles);
  SmallVector<PlanLadder> ladders;
  for (auto [layer, choice] : llvm::zip_equal(layers, choiceOf)) {
    double share = countKeptBytes(layer.problem, choice->plans.front().plan) / totalBytes;
    tryOwnPlans(layer.problem, *choice, needed / std::max(runs[layer.problem.geometry], 1.0),
                share * total / static_cast<double>(std::max<int64_t>(layer.runs, 1)));
    ladders.emplace_back(layer.problem, choice->plans, static_cast<double>(layer.runs));
    if (origins)
      origins->push_back(choice->origin);
  }
  return ladders;
}

} // namespace faltung::cpu
