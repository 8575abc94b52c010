#pragma once

#include "runtime/MemoryBlock.h"
#include "runtime/Program.h"
#include "runtime/Team.h"

#include <memory>

namespace faltung::runtime {

/// What one call in flight needs.
struct Workspace {
  Team team;
  MemoryBlock arena = {};
  int64_t capacity = 0;
  /// The most of the arena that a call has had. The rest takes no memory.
  int64_t used = 0;
};

/// One model's way to the workspaces of the process. Each is kept for the next call of any model,
/// whose pages are then in place, until no model is left that needs so much.
///
/// Models with the same memory limit share it, as the programs for one network's graphs or shapes
/// must: a call frees the workspaces that they left until the rest fit beside its own peak.
class Workspaces {
public:
  Workspaces(const MemoryNeeds &needs, int threads, int64_t peak, int64_t limit);
  Workspaces(const Workspaces &) = delete;
  Workspaces &operator=(const Workspaces &) = delete;
  ~Workspaces();

  std::unique_ptr<Workspace> take() const;
  void keep(std::unique_ptr<Workspace> workspace) const;
  /// For work under this limit that uses no workspace.
  void makeRoomFor(int64_t peak) const;

  /// Frees those that are a notable part of their limit, so that what the process holds is about
  /// what it needs.
  static void freeLargeIdle();

private:
  /// What the workspace holds beyond the needs of a call.
  int64_t excessOf(const Workspace &workspace) const;
  std::unique_ptr<Workspace> takeIdle() const;

  MemoryNeeds needs;
  int threads;
  int64_t room;
  int64_t limit;
};

} // namespace faltung::runtime
