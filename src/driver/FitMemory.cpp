// `graph::streamToFit` plans by an estimate. This measures its plans, and corrects its budget.
#include "driver/FitMemory.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace faltung {
namespace {

constexpr int64_t unbounded = INT64_MAX;
constexpr int mostBudgets = 5, mostSplits = 4;
/// Memory that is less than this share of the working memory buys too little for another try.
constexpr int64_t negligibleShare = 8;
/// Nor is there much to gain for a plan whose time is this near to the whole model's.
constexpr double negligibleSlowdown = 1.1;

/// What a plan may do with a tensor that must be whole and does not fit.
enum class Means : uint8_t { None, Recomputing, RecomputingOrFiles };

/// All that a try depends on. The default is the model as it is.
struct Request {
  Means means = Means::None;
  int64_t budget = unbounded;
  int64_t mostSpare = unbounded;
};

struct Try {
  Request request;
  graph::Streamed plan;
  Footprint footprint;
  OwningOpRef<ModuleOp> module;
};

double quotientOf(int64_t measured, int64_t estimated) {
  return (static_cast<double>(measured) + 1) / (static_cast<double>(estimated) + 1);
}

class Search {
public:
  Search(func::FuncOp entry, const Route &route) : entry(entry), route(route) {}

  FailureOr<Fit> fit(const MemoryLimit &limit) {
    FailureOr<Try> first = attempt({});
    if (failed(first))
      return failure();
    whole = first->footprint;
    if (whole.peak - whole.overhead <= std::min(limit.bytes, whole.safePeak)) {
      FailureOr<int64_t> peak = finish(*first);
      if (failed(peak))
        return failure();
      if (*peak <= limit.bytes)
        return Fit();
    }
    first->module = nullptr;

    SmallVector<std::pair<int64_t, Means>, 3> rounds{{limit.bytes, Means::None},
                                                     {limit.bytes, Means::RecomputingOrFiles}};
    if (limit.comfortableBytes() < limit.bytes)
      rounds.insert(rounds.begin(), {limit.comfortableBytes(), Means::None});
    if (whole.safePeak < limit.bytes)
      rounds.insert(rounds.begin(),
                    {{whole.safePeak, Means::None}, {whole.safePeak, Means::RecomputingOrFiles}});
    for (auto [bytes, means] : rounds) {
      FailureOr<bool> isDone = finishWithin(bytes, means);
      if (failed(isDone))
        return failure();
      if (*isDone)
        return Fit{.isWhole = false};
    }
    return finishSmallest(limit);
  }

private:
  /// Gives whether it has made an output.
  FailureOr<bool> finishWithin(int64_t limit, Means means) {
    for (bound = limit; bound - whole.inputsAndResults > whole.weights - whole.spare;) {
      best.reset();
      if (failed(trySplits(means)))
        return failure();
      if (!best)
        break;
      FailureOr<int64_t> peak = finish(*best);
      if (failed(peak))
        return failure();
      if (*peak <= limit)
        return true;
      // The overhead was larger than estimated.
      bound = limit - (*peak - best->footprint.peak);
    }
    return false;
  }

  /// The limit in a shortfall works because every search that finds nothing ends here, and nothing
  /// that is measured here depends on the limit.
  FailureOr<Fit> finishSmallest(const MemoryLimit &limit) {
    FailureOr<Try> smallest = findSmallest();
    if (failed(smallest))
      return failure();
    Shortfall shortfall{.tightestOp = smallest->plan.tightestOp,
                        .tightestPlace = smallest->plan.tightestPlace};
    bool isWhole = whole.peak <= smallest->footprint.peak;
    if (isWhole)
      smallest = attempt({});
    FailureOr<int64_t> peak = succeeded(smallest) ? finish(*smallest) : FailureOr<int64_t>();
    if (failed(peak))
      return failure();
    if (*peak <= limit.bytes)
      return Fit{.isWhole = isWhole};
    shortfall.neededBytes = *peak;
    shortfall.footprint = smallest->footprint;
    if (!isWhole && !limit.isGiven)
      if (FailureOr<Try> again = attempt({}); failed(again) || failed(finish(*again)))
        return failure();
    return Fit{isWhole || !limit.isGiven, std::move(shortfall)};
  }

  /// More means give a smaller estimate, but have an overhead of their own.
  FailureOr<Try> findSmallest() {
    std::optional<Try> smallest;
    int64_t estimate = unbounded;
    for (Means means : {Means::None, Means::Recomputing, Means::RecomputingOrFiles}) {
      Try next = stream({means, /*budget=*/0, /*mostSpare=*/0});
      if (std::exchange(estimate, next.plan.workingBytes) == next.plan.workingBytes && smallest)
        continue;
      if (failed(lower(next)))
        return failure();
      if (!smallest || next.footprint.peak < smallest->footprint.peak)
        smallest = std::move(next);
    }
    return std::move(*smallest);
  }

  /// Divides the memory between faster forms of the weights and thicker slabs. The weights get all
  /// that they want at first, and then half as much for as long as that is faster.
  LogicalResult trySplits(Means means) {
    Request request{.means = means};
    for (int split = 0; split < mostSplits; ++split) {
      double timeBefore = best ? best->footprint.time : INFINITY;
      FailureOr<Footprint> found = tryBudgets(request);
      if (failed(found))
        return failure();
      int64_t affordable = found->spare + std::min<int64_t>(bound - found->peak, 0);
      bool isGood = best && (best->footprint.time >= timeBefore ||
                             best->footprint.time <= negligibleSlowdown * whole.time ||
                             affordable <= found->working / negligibleShare);
      if (isGood || affordable <= 0)
        break;
      request.mostSpare = affordable / 2;
    }
    if (!best || best->request.mostSpare == unbounded)
      return success();
    // Slabs come in steps, and the weights get what those have left over.
    request = best->request;
    request.mostSpare = best->footprint.spare + bound - best->footprint.peak;
    if (request.mostSpare <= best->request.mostSpare)
      return success();
    FailureOr<Try> refilled = attempt(request);
    if (succeeded(refilled) && refilled->footprint.peak <= bound)
      offer(std::move(*refilled));
    return refilled;
  }

  /// Looks for the largest budget whose plan fits, by the secant method, and offers that plan.
  /// Gives its footprint, or else that of the smallest that was tried.
  FailureOr<Footprint> tryBudgets(Request request) {
    std::optional<Try> fitting;
    // The last try's estimate and footprint. At first they stand for an empty plan.
    int64_t estimate = 0;
    Footprint last{.peak = whole.inputsAndResults + whole.weights + whole.overhead -
                           std::max<int64_t>(whole.spare - request.mostSpare, 0)};
    double slope = ratio;
    int64_t tooLarge = unbounded;
    for (int count = 0; count < mostBudgets; ++count) {
      double wanted =
          static_cast<double>(estimate) + static_cast<double>(bound - last.peak) / slope;
      // Going down, it aims a little low, so that it does not creep up on the bound from above.
      if (last.peak > bound)
        wanted -= static_cast<double>(estimate) / 64 * count;
      request.budget =
          std::min(static_cast<int64_t>(std::clamp(wanted, 0.0, 0x1p62)), tooLarge - 1);
      if (fitting && request.budget <= fitting->request.budget)
        break;
      Try next = stream(request);
      const std::optional<Try> &known = fitting ? fitting : best;
      if (next.plan.workingBytes >= tooLarge ||
          (known && next.plan.workingBytes <= known->plan.workingBytes))
        break;
      if (failed(lower(next)))
        return failure();
      ratio = quotientOf(next.footprint.working, next.plan.workingBytes);
      // Peaks go in steps, so two of them may well give a slope that is far off.
      slope = count == 0 ? ratio
                         : std::clamp(quotientOf(std::abs(next.footprint.peak - last.peak),
                                                 std::abs(next.plan.workingBytes - estimate)),
                                      ratio / 4, ratio * 4);
      estimate = next.plan.workingBytes;
      last = next.footprint;
      if (last.peak > bound) {
        tooLarge = estimate;
        continue;
      }
      fitting = std::move(next);
      if (bound - last.peak <= last.working / negligibleShare)
        break;
    }
    if (!fitting)
      return last;
    last = fitting->footprint;
    offer(std::move(*fitting));
    return last;
  }

  void offer(Try &&fitting) {
    if (!best || fitting.footprint.time < best->footprint.time)
      best = std::move(fitting);
  }

  Try stream(const Request &request) {
    Try made{.request = request, .module = entry->getParentOfType<ModuleOp>().clone()};
    if (request.budget == unbounded || !route.mayLoop)
      return made;
    graph::BackEnd backEnd = route.backEnd;
    backEnd.hasFiles &= request.means == Means::RecomputingOrFiles;
    backEnd.recomputes &= request.means != Means::None;
    made.plan = graph::streamToFit(made.module->lookupSymbol<func::FuncOp>(entry.getName()),
                                   request.budget, backEnd);
    return made;
  }

  LogicalResult lower(Try &made) {
    ModuleOp module = *made.module;
    if (made.request.mostSpare != unbounded)
      module->setAttr(mostSpareAttributeName,
                      Builder(module).getI64IntegerAttr(made.request.mostSpare));
    FailureOr<Footprint> footprint = route.lower(module);
    module->removeAttr(mostSpareAttributeName);
    made.footprint = footprint.value_or(Footprint());
    return footprint;
  }

  FailureOr<Try> attempt(const Request &request) {
    Try made = stream(request);
    if (failed(lower(made)))
      return failure();
    return made;
  }

  FailureOr<int64_t> finish(const Try &made) { return route.finish(*made.module, made.footprint); }

  func::FuncOp entry;
  const Route &route;
  Footprint whole;
  /// The peak that a footprint may have, and the fastest try so far that is within it.
  int64_t bound = 0;
  std::optional<Try> best;
  /// The last working memory that was measured, over its estimate.
  double ratio = 1;
};

} // namespace

FailureOr<Fit> fitMemory(func::FuncOp entry, const Route &route, const MemoryLimit &limit) {
  return Search(entry, route).fit(limit);
}

} // namespace faltung
