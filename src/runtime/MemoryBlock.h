#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace faltung::runtime {

inline constexpr int64_t hugePageBytes = 2 << 20;

/// Uninitialised memory aligned to FALTUNG_BLOCK_ALIGNMENT. A large block is mapped on its own,
/// with huge pages where the system has them, and takes no memory until it is touched.
class MemoryBlock {
public:
  MemoryBlock() = default;
  explicit MemoryBlock(int64_t size);
  MemoryBlock(MemoryBlock &&other) noexcept { *this = std::move(other); }
  MemoryBlock &operator=(MemoryBlock &&other) noexcept {
    std::swap(start, other.start);
    std::swap(mappedBytes, other.mappedBytes);
    return *this;
  }
  ~MemoryBlock();

  std::byte *data() const { return start; }

  /// Gives the system the whole pages of a part that will not be used again.
  void discard(std::byte *part, int64_t size) const;

  /// `size` rounded up to the pages that such a block is mapped with.
  static int64_t inWholePages(int64_t size);

private:
  std::byte *start = nullptr;
  /// Zero for a block on the heap.
  size_t mappedBytes = 0;
};

inline int64_t roundUp(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

} // namespace faltung::runtime
