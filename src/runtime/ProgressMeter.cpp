#include "runtime/ProgressMeter.h"

#include <algorithm>

namespace faltung::runtime {
namespace {

/// Moving data has no FLOPs, so all dispatches together get this share of them on top.
constexpr double shareOfOtherWork = 0.1;

} // namespace

ProgressMeter::ProgressMeter(std::span<const Layer> layers, bool inPrepare) {
  double flops = 0, dispatches = 0;
  for (const Layer &layer : layers) {
    const Tally &tally = tallies.emplace_back(
        Tally{.work = static_cast<double>(layer.flops),
              .planned = layer.inPrepare == inPrepare ? static_cast<double>(layer.dispatches) : 0});
    flops += tally.work * tally.planned;
    dispatches += tally.planned;
  }
  if (flops > 0)
    leastWork = shareOfOtherWork * flops / dispatches;
  for (Tally &tally : tallies)
    tally.work += leastWork;
}

std::optional<Progress> ProgressMeter::count(int64_t layer, double seconds) {
  ++tallies[layer].done;
  tallies[layer].seconds += seconds;
  secondsToReport -= seconds;
  if (secondsToReport > 0)
    return std::nullopt;
  secondsToReport = secondsBetweenReports;
  return measure();
}

Progress ProgressMeter::measure() const {
  // The end counts as one more dispatch, since a loop of the model's own may still be running.
  double planned = leastWork, finished = 0;
  double timedWork = 0, seconds = 0, untimedWork = 0, secondsLeft = 0;
  for (const Tally &tally : tallies) {
    double done = std::min(tally.done, tally.planned);
    planned += tally.work * tally.planned;
    finished += tally.work * done;
    timedWork += tally.work * tally.done;
    seconds += tally.seconds;
    if (tally.done > 0)
      secondsLeft += (tally.planned - done) * tally.seconds / tally.done;
    else
      untimedWork += tally.work * tally.planned;
  }
  return {finished / planned, secondsLeft + untimedWork * seconds / timedWork};
}

} // namespace faltung::runtime
