#include "runtime/Workspaces.h"

#include "runtime/WorkerPool.h"

#include <list>

namespace faltung::runtime {
namespace {

struct Idle {
  const Workspaces *owner;
  std::unique_ptr<Workspace> workspace;
};

/// The last used first. Guarded by lockAgainstFork, and never destroyed, since a model may be.
std::list<Idle> &allIdle() {
  static auto &idle = *new std::list<Idle>;
  return idle;
}

/// The caller frees them, when the lock is no longer held.
template <typename Predicate>
std::list<Idle> removeIdle(Predicate isRemoved) {
  std::list<Idle> removed;
  auto lock = lockAgainstFork();
  for (auto next = allIdle().begin(); next != allIdle().end();)
    if (auto idle = next++; isRemoved(*idle))
      removed.splice(removed.end(), allIdle(), idle);
  return removed;
}

} // namespace

Workspaces::~Workspaces() {
  removeIdle([&](const Idle &idle) { return idle.owner == this; });
}

std::unique_ptr<Workspace> Workspaces::take() const {
  std::unique_ptr<Workspace> taken;
  int64_t left = room;
  removeIdle([&](Idle &idle) {
    const Workspaces &owner = *idle.owner;
    if (&owner == this && !taken) {
      taken = std::move(idle.workspace);
      return true;
    }
    if (&owner == this || owner.limit != limit)
      return false;
    left -= owner.needs.arena + Team::scratchBytesFor(owner.threads, owner.needs.scratch);
    return left < 0;
  });
  if (taken)
    return taken;
  return std::make_unique<Workspace>(MemoryBlock(needs.arena), Team(threads, needs.scratch));
}

void Workspaces::keep(std::unique_ptr<Workspace> workspace) const {
  auto lock = lockAgainstFork();
  allIdle().push_front({this, std::move(workspace)});
}

void Workspaces::freeIdle() {
  removeIdle([](const Idle &) { return true; });
}

} // namespace faltung::runtime
