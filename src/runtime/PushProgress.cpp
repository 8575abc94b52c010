#include "runtime/PushProgress.h"

namespace faltung::runtime {

PushProgress::PushProgress(const CallOptions &whole, int64_t plannedSteps)
    : whole(whole), stepOptions(whole), plannedSteps(static_cast<double>(plannedSteps)) {
  if (whole.onProgress)
    stepOptions.onProgress = [this](const Progress &step) { count(step); };
}

void PushProgress::count(const Progress &step) {
  double fraction = (finishedSteps + step.fraction) / plannedSteps;
  if (step.fraction == 1)
    ++finishedSteps;
  double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  if (seconds < nextReport || fraction == 0 || fraction >= 1)
    return;
  nextReport = seconds + secondsBetweenReports;
  whole.onProgress({fraction, seconds / fraction - seconds});
}

void PushProgress::finish() const {
  if (whole.onProgress)
    whole.onProgress({.fraction = 1});
}

} // namespace faltung::runtime
