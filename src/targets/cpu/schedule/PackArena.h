#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace faltung::cpu {

/// A buffer that is needed from time `first` to time `last`, both included.
struct Lifetime {
  int64_t bytes = 0;
  int64_t first = 0;
  int64_t last = 0;
};

struct ArenaLayout {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Gives each buffer an offset, a multiple of FALTUNG_BLOCK_ALIGNMENT, so that buffers that are
/// needed at one time are apart. Where it costs little memory, those that take turns have
/// the same middle. Takes O(n log n) time.
ArenaLayout packArena(llvm::ArrayRef<Lifetime> buffers);

} // namespace faltung::cpu
