#pragma once

#include "runtime/Abi.h"
#include "runtime/MemoryBlock.h"

#include <atomic>
#include <functional>
#include <memory>

namespace faltung::runtime {

/// The threads of one call in flight, and their scratch: the caller, and helpers that are borrowed
/// from the worker pool.
///
/// A helper stays for as long as dispatches follow each other closely, so a dispatch costs a few
/// atomic operations. The caller never waits for a helper to arrive, only for tasks that have been
/// started. A busy machine or a busy pool therefore slows a call down but cannot stall it.
class Team {
public:
  /// Called on the thread that has run a task. It must not throw.
  using AfterTask = std::function<void(bool isCaller)>;

  Team(int threads, int64_t scratchBytes) { refit(threads, scratchBytes); }

  /// Makes it a team for other code, and keeps what it has if that will do.
  void refit(int threadCount, int64_t bytesPerThread);
  /// What it holds, for all threads.
  int64_t scratchBytes() const { return capacity; }

  /// Runs every task and waits for them, but starts none once `cancelled` is set. One thread at a
  /// time may call this.
  void parallelFor(FaltungKernel kernel, void *const *buffers, int64_t taskCount,
                   const std::atomic<bool> &cancelled, const AfterTask &afterTask = {});

  /// The memory that a team takes.
  static int64_t scratchBytesFor(int threads, int64_t scratchBytes);

private:
  class Board;

  int threads = 0;
  int64_t scratchStride = 0;
  int64_t capacity = 0;
  MemoryBlock scratch;
  /// Shared with the helpers, which may outlive the team by a moment.
  std::shared_ptr<Board> board;
};

} // namespace faltung::runtime
