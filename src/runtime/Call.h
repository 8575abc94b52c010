#pragma once

#include "runtime/Abi.h"
#include "runtime/Team.h"

#include <atomic>
#include <functional>

namespace faltung::runtime {

/// How far a call has come.
struct Progress {
  /// The share of the work that is done, from 0 to 1.
  double fraction = 0;
  /// An estimate from the call's pace so far.
  double secondsLeft = 0;
};

struct CallOptions {
  /// Once this is set, by any thread or a signal handler, the call ends soon with an error of the
  /// kind Cancelled.
  const std::atomic<bool> *cancelled = nullptr;
  /// Called on the calling thread after each dispatch, with the layer's index or -1, and the time
  /// that it took. If it throws, the call ends with that exception.
  std::function<void(int64_t layer, double seconds)> afterDispatch;
  /// For timing or comparing code on made-up values. Results are defined even if a check is false.
  bool ignoresChecks = false;
  /// Called on the calling thread between dispatches, at most ten times a second, and with a
  /// fraction of 1 after the last. If it throws, the call ends with that exception.
  std::function<void(const Progress &)> onProgress = nullptr;
};

/// Calls an entry of generated code, serving its dispatches with `team`.
void callEntry(FaltungEntry entry, const FaltungFrame &frame, Team &team,
               const CallOptions &options);

} // namespace faltung::runtime
