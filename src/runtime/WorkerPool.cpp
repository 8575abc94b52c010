#include "runtime/WorkerPool.h"

#include "runtime/Error.h"
#include "runtime/SystemLimits.h"

#include <cfenv>
#include <csignal>
#include <pthread.h>
#include <unsupported/Eigen/CXX11/ThreadPool>

namespace faltung::runtime {
namespace {

std::mutex processMutex;
WorkerPool *newestPool = nullptr;
std::atomic<unsigned> forkCount{0};

/// Early, so that a fork takes the lock only after it has waited for each `ForkDelay`. A
/// compilation that times its plans needs the lock in order to end.
[[gnu::constructor(101)]] void installForkHandlers() {
  pthread_atfork([] { processMutex.lock(); }, [] { processMutex.unlock(); },
                 [] {
                   ++forkCount;
                   processMutex.unlock();
                 });
}

/// Starts threads that are never joined. Eigen's pool cannot unwind from a thread that fails to
/// start, so the failure is recorded for later.
struct DetachedThreads : Eigen::StlThreadEnvironment {
  struct EnvThread {
    void OnCancel() {}
  };

  EnvThread *CreateThread(std::function<void()> body) const {
    // The host's signal handlers belong on the host's threads.
    sigset_t blocked, earlier;
    sigfillset(&blocked);
    for (int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF})
      sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &earlier);
    try {
      std::thread([body = std::move(body)] {
        pthread_setname_np(pthread_self(), "faltung-worker");
        std::fesetenv(FE_DFL_ENV);
        body();
      }).detach();
    } catch (const std::system_error &error) {
      *failure = error.code().value();
    }
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
    return new EnvThread;
  }

  int *failure = nullptr;
};

} // namespace

struct WorkerPool::Threads {
  explicit Threads(int size) : pool(size, /*allow_spinning=*/false, {{}, &failure}) {}

  int failure = 0;
  Eigen::ThreadPoolTempl<DetachedThreads> pool;
};

WorkerPool::WorkerPool(int size, WorkerPool *predecessor)
    : size(size), generation(forkCount), threads(std::make_unique<Threads>(size)),
      predecessor(predecessor) {}

WorkerPool &WorkerPool::withAtLeast(int workers) {
  auto lock = lockAgainstFork();
  if (!newestPool || !newestPool->isAlive() || newestPool->size < workers ||
      newestPool->threads->failure != 0)
    newestPool = new WorkerPool(std::max(workers, usableCpuCount() - 1), newestPool);
  if (int code = newestPool->threads->failure)
    throw Error::fromErrno("cannot start " + std::to_string(newestPool->size) +
                               " worker threads (one thread needs none)",
                           code);
  return *newestPool;
}

bool WorkerPool::isAlive() const { return generation == forkCount.load(std::memory_order_relaxed); }

void WorkerPool::schedule(std::function<void()> job) {
  ++jobCount;
  threads->pool.Schedule([this, job = std::move(job)] {
    job();
    --jobCount;
  });
}

std::unique_lock<std::mutex> lockAgainstFork() { return std::unique_lock(processMutex); }

} // namespace faltung::runtime
