#pragma once

#include "targets/cpu/schedule/HostOps.h"

#include <deque>

namespace faltung::cpu {

/// Memory that holds a tensor, its views, and the tensors that later overwrite it in place. Times
/// are those of a `Timeline`.
struct Storage {
  host::Space space = host::Space::Arena;
  /// As in `host::PlaceAttr`. In the arena it is found last.
  int64_t number = 0;
  int64_t bytes = 0;
  int64_t created = 0;
  /// The last use of the tensors that were put here so far.
  int64_t neededUntil = 0;
  /// The last read or write that was scheduled so far.
  int64_t touched = 0;
  /// Set if what was meant for this storage is written elsewhere instead, to save a copy.
  Storage *redirected = nullptr;

  Storage *resolve() { return redirected ? redirected->resolve() : this; }
  bool canBeOverwrittenAt(int64_t time) const {
    return space == host::Space::Arena && neededUntil <= time;
  }
};

/// Owns the storage of one host function.
class StoragePool {
public:
  Storage *create(host::Space space, int64_t number, mlir::Type tensor);
  Storage *createInArena(int64_t bytes, int64_t time);

  /// Gives all storage in the arena its offset, and returns the arena's size.
  int64_t pack();

private:
  std::deque<Storage> all;
};

int64_t getTensorBytes(mlir::Type tensor);

} // namespace faltung::cpu
