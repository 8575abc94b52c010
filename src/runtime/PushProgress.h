#pragma once

#include "runtime/Call.h"

#include <chrono>

namespace faltung::runtime {

/// Reports the progress of the steps of one push to a stream as that of a single call.
class PushProgress {
public:
  /// `whole` must outlive it.
  PushProgress(const CallOptions &whole, int64_t plannedSteps);
  PushProgress(const PushProgress &) = delete;
  PushProgress &operator=(const PushProgress &) = delete;

  const CallOptions &forSteps() const { return stepOptions; }
  void finish() const;

private:
  using Clock = std::chrono::steady_clock;

  void count(const Progress &step);

  const CallOptions &whole;
  CallOptions stepOptions;
  double plannedSteps;
  double finishedSteps = 0;
  Clock::time_point start = Clock::now();
  double nextReport = 0;
};

} // namespace faltung::runtime
