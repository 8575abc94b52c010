#include "runtime/Call.h"

#include "runtime/Error.h"
#include "runtime/FileBlock.h"

#include <cfenv>
#include <chrono>

namespace faltung::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// Gives the caller the workers' rounding and denormal modes for a while, so that a result does not
/// depend on which thread computed it.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved{};
};

class Host : public FaltungHost {
public:
  Host(const EntryPoint &entry, Team &team, FileBlock *file, const CallOptions &options)
      : FaltungHost{sizeof(FaltungHost), parallelFor, poll}, layers(entry.layers),
        isSkipped(entry.isSkipped), team(team), file(file), options(options),
        cancelled(options.cancelled ? *options.cancelled : never) {
    if (options.onProgress)
      meter.emplace(layers, entry.isPrepare);
  }

  /// Throws if the entry's work was cut short.
  void finish(int32_t status) const {
    if (failure)
      std::rethrow_exception(failure);
    if (stopped)
      throw Error("the call was cancelled", ErrorKind::Cancelled);
    if (status != FALTUNG_ABI_OK)
      throw Error("the model's code returned the unknown status " + std::to_string(status),
                  ErrorKind::Internal);
  }

private:
  static int32_t poll(FaltungHost *table) {
    auto &host = static_cast<Host &>(*table);
    if (host.options.attend && !host.stopped)
      host.options.attend();
    host.stopped = host.stopped || host.cancelled.load(std::memory_order_relaxed);
    return host.stopped ? FALTUNG_ABI_CANCELLED : FALTUNG_ABI_OK;
  }

  static int32_t parallelFor(FaltungHost *table, FaltungKernel kernel, void *const *buffers,
                             int64_t taskCount, int64_t layer) {
    auto &host = static_cast<Host &>(*table);
    if (poll(table) != FALTUNG_ABI_OK)
      return FALTUNG_ABI_CANCELLED;
    // An exception must not unwind through generated code.
    try {
      host.dispatch(kernel, buffers, taskCount, layer);
    } catch (...) {
      host.failure = std::current_exception();
      host.stopped = true;
    }
    return poll(table);
  }

  void dispatch(FaltungKernel kernel, void *const *buffers, int64_t taskCount, int64_t layer) {
    bool isKnown = layer >= 0 && layer < std::ssize(layers);
    if (isSkipped && isKnown && (*isSkipped)[layer])
      taskCount = 0;
    bool usesFile = file && isKnown && layers[layer].usesFile;
    Team::AfterTask afterTask;
    if (usesFile || options.attend)
      afterTask = [this, usesFile](bool isCaller) {
        if (usesFile)
          file->limitResidentPages();
        if (isCaller && options.attend)
          options.attend();
      };
    if (!options.afterDispatch && !meter)
      return team.parallelFor(kernel, buffers, taskCount, cancelled, afterTask);

    Clock::time_point start = Clock::now();
    team.parallelFor(kernel, buffers, taskCount, cancelled, afterTask);
    double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (options.afterDispatch)
      options.afterDispatch(layer, seconds);
    if (meter && isKnown && !cancelled)
      if (std::optional<Progress> progress = meter->count(layer, seconds))
        options.onProgress(*progress);
  }

  static inline const std::atomic<bool> never{false};

  std::span<const Layer> layers;
  const std::vector<bool> *isSkipped;
  Team &team;
  FileBlock *file;
  const CallOptions &options;
  const std::atomic<bool> &cancelled;
  std::optional<ProgressMeter> meter;
  bool stopped = false;
  std::exception_ptr failure;
};

} // namespace

void callEntry(const EntryPoint &entry, const FaltungFrame &frame, Team &team, FileBlock *file,
               const CallOptions &options) {
  DefaultFloatEnvironment environment;
  Host host(entry, team, file, options);
  host.finish(entry.code(&host, &frame));
  if (options.onProgress)
    options.onProgress({.fraction = 1});
}

} // namespace faltung::runtime
