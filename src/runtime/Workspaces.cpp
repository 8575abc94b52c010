#include "runtime/Workspaces.h"

#include "runtime/SystemLimits.h"
#include "runtime/WorkerPool.h"

#include <algorithm>
#include <list>
#include <set>

namespace faltung::runtime {
namespace {

/// Half of the steps in which the compiler counts what the process holds.
constexpr int64_t notablePartOfLimit = 32;

struct Idle {
  std::unique_ptr<Workspace> workspace;
  /// Of the last call. The user is null once it has gone.
  const Workspaces *user;
  int64_t limit;

  int64_t bytes() const { return workspace->used + workspace->team.scratchBytes(); }
};

struct Process {
  /// The last used first.
  std::list<Idle> idle;
  /// The arena of each model that lives.
  std::multiset<int64_t> arenas;

  bool needs(const Workspace &workspace) const {
    return arenas.lower_bound(workspace.used) != arenas.end();
  }
};

/// Guarded by lockAgainstFork, and never destroyed, since a model may be later.
Process &process() {
  static auto &state = *new Process;
  return state;
}

template <typename Predicate>
void freeIdle(Predicate isFreed) {
  // These go when the lock is no longer held.
  std::list<Idle> freed;
  auto lock = lockAgainstFork();
  std::list<Idle> &all = process().idle;
  for (auto next = all.begin(); next != all.end();)
    if (auto idle = next++; isFreed(*idle))
      freed.splice(freed.end(), all, idle);
}

} // namespace

Workspaces::Workspaces(const MemoryNeeds &needs, int threads, int64_t peak, int64_t limit)
    : needs(needs), threads(threads), room(limit - peak), limit(limit) {
  auto lock = lockAgainstFork();
  process().arenas.insert(needs.arena);
}

Workspaces::~Workspaces() {
  std::multiset<int64_t> &arenas = process().arenas;
  {
    auto lock = lockAgainstFork();
    arenas.erase(arenas.find(needs.arena));
  }
  freeIdle([&](Idle &idle) {
    if (idle.user == this)
      idle.user = nullptr;
    return !process().needs(*idle.workspace);
  });
}

int64_t Workspaces::excessOf(const Workspace &workspace) const {
  int64_t scratch = Team::scratchBytesFor(threads, needs.scratch);
  return std::max<int64_t>(workspace.used - needs.arena, 0) +
         std::max<int64_t>(workspace.team.scratchBytes() - scratch, 0);
}

std::unique_ptr<Workspace> Workspaces::takeIdle() const {
  auto usefulBytes = [&](const Idle &idle) {
    return excessOf(*idle.workspace) > room ? -1 : std::min(idle.workspace->used, needs.arena);
  };
  auto lock = lockAgainstFork();
  std::list<Idle> &all = process().idle;
  auto best = std::ranges::max_element(all, {}, usefulBytes);
  if (best == all.end() || usefulBytes(*best) < 0)
    return nullptr;
  std::unique_ptr<Workspace> taken = std::move(best->workspace);
  all.erase(best);
  return taken;
}

std::unique_ptr<Workspace> Workspaces::take() const {
  std::unique_ptr<Workspace> taken = takeIdle();
  int64_t left = room - (taken ? excessOf(*taken) : 0);
  // Those that this model left are for its calls on other threads, which the limit does not count.
  freeIdle([&](const Idle &idle) {
    return idle.user != this && idle.limit == limit && (left -= idle.bytes()) < 0;
  });
  if (!taken)
    return std::make_unique<Workspace>(Team(threads, needs.scratch), MemoryBlock(needs.arena),
                                       needs.arena, needs.arena);

  taken->team.refit(threads, needs.scratch);
  if (taken->capacity < needs.arena) {
    // Where sizes have grown once they will again, and addresses cost nothing.
    int64_t spare = std::min({needs.arena, room, usableMemoryBytes() - needs.arena});
    taken->capacity = needs.arena + std::max<int64_t>(spare, 0);
    taken->arena = MemoryBlock(taken->capacity);
  }
  taken->used = std::max(taken->used, needs.arena);
  return taken;
}

void Workspaces::keep(std::unique_ptr<Workspace> workspace) const {
  auto lock = lockAgainstFork();
  // The last model that needed so much may have gone during the call.
  if (process().needs(*workspace))
    process().idle.push_front({std::move(workspace), this, limit});
}

void Workspaces::makeRoomFor(int64_t peak) const {
  int64_t left = limit - peak;
  freeIdle([&](const Idle &idle) { return idle.limit == limit && (left -= idle.bytes()) < 0; });
}

void Workspaces::freeLargeIdle() {
  int64_t total = 0;
  freeIdle(
      [&](const Idle &idle) { return (total += idle.bytes()) > idle.limit / notablePartOfLimit; });
}

} // namespace faltung::runtime
