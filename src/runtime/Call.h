#pragma once

#include "runtime/Abi.h"
#include "runtime/ProgressMeter.h"
#include "runtime/Team.h"

#include <atomic>
#include <functional>

namespace faltung::runtime {

class FileBlock;

struct CallOptions {
  /// Once this is set, by any thread or a signal handler, the call ends soon with an error of the
  /// kind Cancelled.
  const std::atomic<bool> *cancelled = nullptr;
  /// Called on the calling thread after each dispatch, with the layer's index or -1, and the time
  /// that it took. If it throws, the call ends with that exception.
  std::function<void(int64_t layer, double seconds)> afterDispatch;
  /// For timing or comparing code on made-up values. Results are defined even if a check is false.
  bool ignoresChecks = false;
  /// Called on the calling thread after the first dispatch, then at most ten times a second, and
  /// with a fraction of 1 at the end. If it throws, the call ends with that exception.
  std::function<void(const Progress &)> onProgress = nullptr;
  /// Called on the calling thread after each of its tasks, and in each turn of a loop, to attend to
  /// signals. It must not throw, but may set `cancelled`.
  std::function<void()> attend = nullptr;
};

/// An entry of generated code.
struct EntryPoint {
  FaltungEntry code;
  /// Of both entries.
  std::span<const Layer> layers;
  bool isPrepare;
  /// For each layer, whether its tasks are left out. Null if none are.
  const std::vector<bool> *isSkipped = nullptr;
};

/// Serves the entry's dispatches with `team`. `file` is that of the frame, or null.
void callEntry(const EntryPoint &entry, const FaltungFrame &frame, Team &team, FileBlock *file,
               const CallOptions &options);

} // namespace faltung::runtime
