#include "runtime/ForkDelay.h"

#include <atomic>
#include <mutex>
#include <pthread.h>

namespace faltung::runtime {
namespace {

/// A thread that forks holds it, so that new delays cannot keep it waiting.
std::mutex entrance;
std::atomic<int> delayCount{0};
/// Only a thread's outermost delay counts. An inner one would wait for the fork that waits for it.
thread_local int depth = 0;

void waitForDelays() {
  entrance.lock();
  for (int count = delayCount; count > 0; count = delayCount)
    delayCount.wait(count);
}

[[gnu::constructor]] void installForkHandlers() {
  pthread_atfork(waitForDelays, [] { entrance.unlock(); }, [] { entrance.unlock(); });
}

} // namespace

ForkDelay::ForkDelay() {
  if (depth++ > 0)
    return;
  std::scoped_lock lock(entrance);
  ++delayCount;
}

ForkDelay::~ForkDelay() {
  if (--depth == 0 && --delayCount == 0)
    delayCount.notify_all();
}

bool ForkDelay::isHeldByThisThread() { return depth > 0; }

void ForkDelay::inherit() { ++depth; }

} // namespace faltung::runtime
