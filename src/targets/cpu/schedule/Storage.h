#pragma once

#include "targets/cpu/schedule/HostOps.h"

#include <deque>

namespace faltung::cpu {

/// Memory that holds a tensor, its views, and the tensors that later overwrite it in place. Times
/// are those of a `Timeline`.
struct Storage {
  host::Space space = host::Space::Arena;
  /// As in `host::PlaceAttr`. In the arena and the file it is found last.
  int64_t number = 0;
  int64_t bytes = 0;
  int64_t created = 0;
  /// The last use of the tensors that were put here so far.
  int64_t neededUntil = 0;
  /// The last read or write that was scheduled so far.
  int64_t touched = 0;
  /// Whether a block that is being scheduled must leave one of its results here.
  bool isAwaited = false;
  /// Set if what was meant for this storage is written elsewhere instead, to save a copy.
  Storage *redirected = nullptr;

  Storage *resolve() { return redirected ? redirected->resolve() : this; }
  bool canBeOverwrittenAt(int64_t time) const {
    bool isOwn =
        space == host::Space::Arena || space == host::Space::State || space == host::Space::File;
    return isOwn && neededUntil <= time;
  }
};

/// Owns the storage of one host function.
class StoragePool {
public:
  Storage *create(host::Space space, int64_t number, mlir::Type tensor);
  Storage *createInArena(int64_t bytes, int64_t time);
  Storage *createInFile(int64_t bytes, int64_t time);

  /// Gives all storage in the arena, or in the file, its offset, and returns that block's size.
  int64_t pack(host::Space block);

private:
  std::deque<Storage> all;
};

int64_t getTensorBytes(mlir::Type tensor);

} // namespace faltung::cpu
