#include "targets/cpu/tuning/Tuner.h"

#include "support/SortStably.h"
#include "targets/Footprint.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/ChoosePlan.h"
#include "targets/cpu/planning/PlanConvolutions.h"
#include "targets/cpu/planning/Planner.h"
#include "targets/cpu/tuning/TimePlans.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <map>
#include <set>

using namespace mlir;
using faltung::kernel::ConvOp;
using llvm::formatv;

namespace faltung::cpu {
namespace {

/// Beside the planner's, so many of the cheapest plans are timed, and then the cheapest of other
/// methods, which the cost model compares least well.
constexpr size_t cheapestTimed = 3, mostTimed = 7;
/// No estimate is wrong by more.
constexpr double hopelessRatio = 1.5;
/// A smaller gain may be noise, and the planner's plan shares its kernel and filter with other
/// sizes.
constexpr double leastGain = 1.03;

std::string describeWithBlocks(const ConvPlan &plan) {
  return formatv("{0}, in blocks of {1:$[x]} by {2} to {3} channels", plan.describe(),
                 llvm::iterator_range(plan.block), plan.inputBlock, plan.outputBlock);
}

SmallVector<ConvPlan, 0> listCandidates(ConvOp conv, const ConvProblem &problem,
                                        const CpuDescription &cpu, const ConvPlan &planned) {
  SmallVector<RatedPlan, 0> plans = listPlans(problem, cpu);
  sortStably(plans, [](const RatedPlan &a, const RatedPlan &b) { return a.cycles < b.cycles; });
  SmallVector<ConvPlan, 0> candidates{planned};
  std::set<std::string> methods{planned.describeMethod()}, named{describeWithBlocks(planned)};
  for (const RatedPlan &rated : plans) {
    if (rated.cycles > hopelessRatio * plans.front().cycles || candidates.size() == mostTimed)
      break;
    if (rated.plan.skipsZeros())
      continue;
    if (!methods.insert(rated.plan.describeMethod()).second && candidates.size() > cheapestTimed)
      continue;
    ConvPlan plan = fitPlan(conv, problem, cpu, rated.plan).plan;
    if (named.insert(describeWithBlocks(plan)).second)
      candidates.push_back(plan);
  }
  return candidates;
}

std::string encodeTimes(ArrayRef<TimedPlan> times) {
  runtime::Encoder out;
  out.u64(times.size());
  for (const TimedPlan &timed : times) {
    encodePlan(timed.plan, out);
    out.u64(std::bit_cast<uint64_t>(timed.seconds));
    out.u64(timed.weightBytes);
    out.u64(timed.scratchBytes);
  }
  return out.bytes();
}

SmallVector<TimedPlan, 0> decodeTimes(std::string_view bytes) {
  runtime::Decoder in(bytes);
  SmallVector<TimedPlan, 0> times(in.u64());
  for (TimedPlan &timed : times)
    timed = {decodePlan(in), std::bit_cast<double>(in.u64()), static_cast<int64_t>(in.u64()),
             static_cast<int64_t>(in.u64())};
  return times;
}

class Tuner {
public:
  Tuner(const CpuDescription &cpu, Store &store, bool keepsSizes)
      : cpu(cpu), store(store), keepsSizes(keepsSizes) {}

  /// The planner's plan stays if it is about as fast as any.
  FailureOr<ConvPlan> choose(ConvOp conv, const ConvProblem &problem, const ConvPlan &planned,
                             std::vector<std::string> &reasons);

private:
  /// The planner's first.
  using Times = SmallVector<TimedPlan, 0>;

  FailureOr<Times> findTimes(ConvOp conv, const ConvProblem &problem, const ConvPlan &planned);

  const CpuDescription &cpu;
  Store &store;
  bool keepsSizes;
  std::map<std::string, Times> known;
};

FailureOr<Tuner::Times> Tuner::findTimes(ConvOp conv, const ConvProblem &problem,
                                         const ConvPlan &planned) {
  // The blocks go by the input's extents too, and whether a filter is read in place by its layout.
  std::string key =
      formatv("times on {0} of {1} {2} {3}", cpu.fingerprint(), keyOf(problem),
              Attribute(problem.geometry), hasPlainFilter(conv.getFilter(), problem.geometry))
          .str() +
      encodeTimes({{planned}});
  if (auto found = known.find(key); found != known.end())
    return found->second;
  if (std::optional<std::string> kept = store.find(key))
    return known[key] = decodeTimes(*kept);
  if (!canBeTimed(conv))
    return Times();
  FailureOr<Times> times =
      timePlans(conv, problem, listCandidates(conv, problem, cpu, planned), cpu, store);
  if (failed(times))
    return failure();
  store.keep(key, encodeTimes(*times));
  return known[key] = *times;
}

FailureOr<ConvPlan> Tuner::choose(ConvOp conv, const ConvProblem &problem, const ConvPlan &planned,
                                  std::vector<std::string> &reasons) {
  if (planned.skipsZeros()) {
    reasons.emplace_back("not tuned: its time depends on the zeros in its real input");
    return planned;
  }
  FailureOr<Times> times = findTimes(conv, problem, planned);
  if (failed(times))
    return failure();
  if (times->empty()) {
    reasons.emplace_back("not tuned: its tensors would take over half of the machine's memory");
    return planned;
  }
  const TimedPlan *first = times->begin(), *best = first;
  auto isAllowed = [&](const TimedPlan &timed) {
    return !keepsSizes ||
           (timed.weightBytes <= first->weightBytes && timed.scratchBytes <= first->scratchBytes);
  };
  for (const TimedPlan &timed : *times)
    if (isAllowed(timed) && timed.seconds < std::min(best->seconds, first->seconds / leastGain))
      best = &timed;
  reasons.push_back(best == first ? "tuned: the planner's plan stays"
                                  : formatv("tuned: another plan is {0:f2} times as fast",
                                            first->seconds / best->seconds)
                                        .str());
  for (const TimedPlan &timed : *times) {
    StringRef remark = isAllowed(timed) ? "" : " (too large for the memory limit)";
    reasons.push_back(formatv("timed: {0:f3} ms for {1}{2}", timed.seconds * 1e3,
                              describeWithBlocks(timed.plan),
                              &timed == best ? " (taken)" : remark));
  }
  return best->plan;
}

} // namespace

LogicalResult planAndTune(ModuleOp module, bool allowFastAlgorithms, Store &store) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  if (cpu->fingerprint() != findCpu("native")->fingerprint())
    return emitError(module.getLoc())
           << "plans can only be timed for this machine, 'native', and not for " << cpu->name;
  Tuner tuner(*cpu, store, module->hasAttr(keepsSizesAttributeName));
  return planConvolutions(module, allowFastAlgorithms, store,
                          std::bind_front(&Tuner::choose, &tuner));
}

} // namespace faltung::cpu
