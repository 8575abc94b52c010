#pragma once

#include <atomic>

namespace faltung::python {

/// While it lives on the main thread, Ctrl-C sets `flag()` and then reaches the handler that Python
/// has installed. On other threads, where Python raises no KeyboardInterrupt, it does nothing.
class InterruptWatch {
public:
  InterruptWatch();
  InterruptWatch(const InterruptWatch &) = delete;
  InterruptWatch &operator=(const InterruptWatch &) = delete;
  ~InterruptWatch();

  /// Null if nothing is watched.
  const std::atomic<bool> *flag() const;

private:
  bool isWatching = false;
};

} // namespace faltung::python
