#pragma once

#include "runtime/MemoryBlock.h"
#include "runtime/Program.h"
#include "runtime/Team.h"

#include <memory>

namespace faltung::runtime {

/// What one call in flight needs.
struct Workspace {
  MemoryBlock arena;
  Team team;
};

/// Those of one model. Each is kept for the next call, whose pages are then in place.
///
/// Models with the same memory limit share it, as the programs for one network's graphs or shapes
/// must: a call frees the others' idle workspaces until they fit beside its own peak.
class Workspaces {
public:
  Workspaces(const MemoryNeeds &needs, int threads, int64_t peak, int64_t limit)
      : needs(needs), threads(threads), room(limit - peak), limit(limit) {}
  Workspaces(const Workspaces &) = delete;
  Workspaces &operator=(const Workspaces &) = delete;
  ~Workspaces();

  std::unique_ptr<Workspace> take() const;
  void keep(std::unique_ptr<Workspace> workspace) const;

  /// Those of all models, so that what the process holds is what it needs.
  static void freeIdle();

private:
  MemoryNeeds needs;
  int threads;
  int64_t room;
  int64_t limit;
};

} // namespace faltung::runtime
