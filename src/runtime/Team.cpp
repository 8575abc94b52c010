#include "runtime/Team.h"

#include "runtime/WorkerPool.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <sched.h>
#include <vector>

namespace faltung::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a helper waits for the next dispatch before it goes back to the pool. Waking it again
/// takes some tens of microseconds.
constexpr auto helperPatience = std::chrono::microseconds(500);
/// Tasks are claimed in runs, so that very small ones do not drown in atomic operations.
constexpr int64_t maxRunsPerThread = 128;
/// Two cache lines, since CPUs fetch them in pairs.
constexpr size_t falseSharingBytes = 128;

/// Spins, and now and then offers the CPU to a thread that may be the one we are waiting for.
class Backoff {
public:
  /// Returns true when it has yielded.
  bool pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("isb");
#endif
    if (++spins % 1024 != 0)
      return false;
    sched_yield();
    return true;
  }

private:
  unsigned spins = 0;
};

/// The runs that one thread starts with. It takes them from the front, and others from the back.
class RunRange {
public:
  void reset(uint64_t begin, uint64_t end) {
    bounds.store(end << 32 | begin, std::memory_order_relaxed);
  }

  std::optional<int64_t> claim(bool fromFront) {
    uint64_t seen = bounds.load(std::memory_order_relaxed);
    while (true) {
      uint64_t begin = seen & 0xffffffff, end = seen >> 32;
      if (begin == end)
        return std::nullopt;
      uint64_t rest = fromFront ? seen + 1 : seen - (uint64_t{1} << 32);
      if (bounds.compare_exchange_weak(seen, rest, std::memory_order_relaxed))
        return fromFront ? begin : end - 1;
    }
  }

private:
  std::atomic<uint64_t> bounds{0};
};

struct Dispatch {
  FaltungKernel kernel;
  void *const *buffers;
  int64_t taskCount;
  const std::atomic<bool> *cancelled;
  const Team::AfterTask *afterTask;
  std::byte *scratch;
  int64_t scratchStride;

  void runTasks(int64_t begin, int64_t end, int seat) const {
    for (int64_t task = begin; task < end && !cancelled->load(std::memory_order_relaxed); ++task) {
      kernel(buffers, task, scratch + seat * scratchStride);
      if (afterTask)
        (*afterTask)(seat == 0);
    }
  }
};

int64_t strideOf(int64_t scratchBytes) { return roundUp(scratchBytes, 4096); }

} // namespace

/// Where the caller posts a dispatch and helpers pick it up. Seat 0 is the caller's.
///
/// No word is written by all threads, since they would take turns at it: only the caller writes the
/// gate, and each helper says in its own seat that it is at work.
class Team::Board : public std::enable_shared_from_this<Board> {
public:
  explicit Board(int threads) : pool(WorkerPool::withAtLeast(threads - 1)), seats(threads) {}

  bool isAlive() const { return pool.isAlive(); }

  void run(const Dispatch &next) {
    dispatch = next;
    auto threads = static_cast<int64_t>(seats.size());
    runLength = (next.taskCount - 1) / (threads * maxRunsPerThread) + 1;
    int64_t runs = (next.taskCount - 1) / runLength + 1;
    auto used = static_cast<int>(std::min(threads, runs));
    for (int seat = 0; seat < used; ++seat)
      seats[seat].runs.reset(runs * seat / used, runs * (seat + 1) / used);

    uint64_t state = ++serial << seatBits | used;
    gate.store(state);
    recruitBelow(0, state);
    work(0, state);
    gate.store(serial << seatBits);
    for (int seat = 1; seat < used; ++seat)
      for (Backoff backoff; seats[seat].isWorking.load();)
        backoff.pause();
  }

private:
  struct Seat {
    alignas(falseSharingBytes) RunRange runs;
    /// A helper sets this and then reads the gate; the caller closes the gate and then reads this.
    std::atomic<bool> isWorking{false};
    /// Whether a helper has this seat or is on its way to it.
    alignas(falseSharingBytes) std::atomic<bool> taken{false};
  };

  static int seatsOf(uint64_t state) { return static_cast<int>(state & ((1 << seatBits) - 1)); }

  /// The seats form a tree, since waking a thread takes its waker some microseconds.
  void recruitBelow(int seat, uint64_t state) {
    int end = std::min((seat + 1) * recruitsPerSeat + 1, seatsOf(state));
    for (int below = seat * recruitsPerSeat + 1; below < end; ++below)
      if (!seats[below].taken.load() && !seats[below].taken.exchange(true))
        recruit(below);
  }

  void recruit(int seat) {
    try {
      pool.schedule([self = shared_from_this(), seat] { self->help(seat); });
    } catch (const std::bad_alloc &) {
      // The others take over this seat's tasks.
      seats[seat].taken.store(false);
    }
  }

  /// The gate closes once the caller has found no task left, and then nobody need look further.
  void work(int seat, uint64_t state) {
    for (int step = 0, used = seatsOf(state); step < used && gate.load() == state; ++step)
      while (auto run = seats[(seat + step) % used].runs.claim(/*fromFront=*/step == 0))
        dispatch.runTasks(*run * runLength, std::min((*run + 1) * runLength, dispatch.taskCount),
                          seat);
  }

  void help(int seat) {
    uint64_t lastSeen = 0;
    auto offersWork = [&](uint64_t state) { return state != lastSeen && seat < seatsOf(state); };
    do {
      joinDispatches(seat, lastSeen);
      seats[seat].taken.store(false);
      // A dispatch may have been posted while the seat still looked taken.
    } while (offersWork(gate.load()) && !seats[seat].taken.exchange(true));
  }

  void joinDispatches(int seat, uint64_t &lastSeen) {
    Clock::time_point idleSince = Clock::now();
    Backoff backoff;
    while (true) {
      uint64_t state = gate.load();
      if (state == lastSeen || seatsOf(state) == 0) {
        if (pool.isOversubscribed() ||
            (backoff.pause() && Clock::now() - idleSince > helperPatience))
          return;
        continue;
      }
      lastSeen = state;
      if (seat < seatsOf(state)) {
        recruitBelow(seat, state);
        seats[seat].isWorking.store(true);
        work(seat, state);
        seats[seat].isWorking.store(false, std::memory_order_release);
      }
      idleSince = Clock::now();
      backoff = {};
    }
  }

  static constexpr int seatBits = 16, recruitsPerSeat = 4;

  WorkerPool &pool;
  std::vector<Seat> seats;
  /// The dispatch's serial number, and below it how many seats it has, or 0 once it is closed. The
  /// caller changes the fields below only while it is closed and no helper is at work.
  alignas(falseSharingBytes) std::atomic<uint64_t> gate{0};
  alignas(falseSharingBytes) Dispatch dispatch{};
  int64_t runLength = 1;
  uint64_t serial = 0;
};

void Team::refit(int threadCount, int64_t bytesPerThread) {
  if (int64_t bytes = scratchBytesFor(threadCount, bytesPerThread);
      bytes > capacity || !scratch.data()) {
    // Huge pages are contiguous in the caches' sets, and scratch is sized to fill the L2 cache.
    scratch = MemoryBlock(MemoryBlock::inWholePages(bytes));
    capacity = bytes;
  }
  scratchStride = strideOf(bytesPerThread);
  if (std::exchange(threads, threadCount) != threadCount)
    board = nullptr;
}

int64_t Team::scratchBytesFor(int threads, int64_t scratchBytes) {
  return threads * strideOf(scratchBytes);
}

void Team::parallelFor(FaltungKernel kernel, void *const *buffers, int64_t taskCount,
                       const std::atomic<bool> &cancelled, const AfterTask &afterTask) {
  Dispatch dispatch{
      kernel,         buffers,      taskCount, &cancelled, afterTask ? &afterTask : nullptr,
      scratch.data(), scratchStride};
  if (threads == 1 || taskCount <= 1)
    return dispatch.runTasks(0, taskCount, 0);
  if (!board || !board->isAlive())
    board = std::make_shared<Board>(threads);
  board->run(dispatch);
}

} // namespace faltung::runtime
