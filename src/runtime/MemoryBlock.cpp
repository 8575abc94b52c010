#include "runtime/MemoryBlock.h"

#include "runtime/Abi.h"
#include "runtime/Descriptions.h"
#include "runtime/Error.h"

#include <algorithm>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

namespace faltung::runtime {
namespace {

/// From here on a block gets huge pages.
constexpr int64_t smallestMappedBytes = 256 << 10;

[[noreturn]] void failToAllocate(int64_t size) {
  throw Error("out of memory: cannot allocate " + describeBytes(size), ErrorKind::OutOfMemory);
}

} // namespace

MemoryBlock::MemoryBlock(int64_t size) {
  if (size < 0 || size > int64_t{1} << 60)
    failToAllocate(size);
  if (size < smallestMappedBytes) {
    int64_t rounded = roundUp(std::max<int64_t>(size, 1), FALTUNG_BLOCK_ALIGNMENT);
    start = static_cast<std::byte *>(std::aligned_alloc(FALTUNG_BLOCK_ALIGNMENT, rounded));
    if (!start)
      failToAllocate(size);
    return;
  }

  int64_t length = roundUp(size, hugePageBytes);
  void *mapping = mmap(nullptr, length + hugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    failToAllocate(size);
  auto address = reinterpret_cast<intptr_t>(mapping);
  int64_t head = roundUp(address, hugePageBytes) - address;
  start = static_cast<std::byte *>(mapping) + head;
  mappedBytes = length;
  if (head > 0)
    munmap(mapping, head);
  munmap(start + length, hugePageBytes - head);
  // A large block gains little from one more huge page, whose rest no estimate counts.
  madvise(start, size > hugePageBytes ? size / hugePageBytes * hugePageBytes : length,
          MADV_HUGEPAGE);
}

void MemoryBlock::discard(std::byte *part, int64_t size) const {
  static const int64_t pageBytes = sysconf(_SC_PAGESIZE);
  int64_t begin = roundUp(part - start, pageBytes);
  int64_t end = (part - start + size) / pageBytes * pageBytes;
  if (mappedBytes == 0 || begin >= end)
    return;
  // The system would otherwise fill the gap again, to make a huge page of what is around it.
  madvise(start + begin, end - begin, MADV_NOHUGEPAGE);
  madvise(start + begin, end - begin, MADV_DONTNEED);
}

int64_t MemoryBlock::inWholePages(int64_t size) {
  return size < smallestMappedBytes ? size : roundUp(size, hugePageBytes);
}

MemoryBlock::~MemoryBlock() {
  if (mappedBytes > 0)
    munmap(start, mappedBytes);
  else
    std::free(start);
}

} // namespace faltung::runtime
