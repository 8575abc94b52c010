// What a task brings into memory cannot be told from what it touches. A fault maps neighbouring
// pages too, so a thin slab of an inner axis could bring in the whole file. The pages are therefore
// measured.
#include "runtime/FileBlock.h"

#include "runtime/Error.h"
#include "runtime/ForkDelay.h"
#include "runtime/TemporaryFile.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace faltung::runtime {
namespace {

/// What a thread may bring in during one task, unseen.
constexpr int64_t taskBytes = 2 << 20;

int64_t windowFor(int64_t threads) { return (4 + threads) << 20; }

int64_t countBlocksRead() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_inblock;
}

} // namespace

FileBlock::FileBlock(int64_t size, int threads) : size(size), window(windowFor(threads)) {
  if (size == 0)
    return;
  // A child that held the file would keep its space for as long as it lives.
  ForkDelay delay;
  statistics = FileDescriptor(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  if (!statistics)
    throw Error::fromErrno("cannot read /proc/self/statm", errno);
  FileDescriptor file = reserveTemporaryFile(size);
  void *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapping == MAP_FAILED)
    throw Error::fromErrno("cannot map the temporary file", errno);
  start = static_cast<std::byte *>(mapping);
  madvise(start, size, MADV_DONTFORK);
  blocksRead = countBlocksRead();
  release();
}

FileBlock::~FileBlock() {
  if (start)
    munmap(start, size);
}

/// Of all the process's files.
int64_t FileBlock::measureMappedBytes() const {
  char text[128] = {};
  int64_t pages = 0;
  if (pread(statistics.get(), text, sizeof text - 1, 0) > 0)
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote it.
    std::sscanf(text, "%*s %*s %" SCNd64, &pages);
  return pages * getpagesize();
}

void FileBlock::limitResidentPages() {
  int64_t low = lowMark, now = measureMappedBytes();
  if (now < low)
    lowMark = now;
  else if (now - low >= window)
    release();
}

void FileBlock::release() {
  madvise(start, size, MADV_DONTNEED);
  lowMark = measureMappedBytes();
  // Reading ahead makes pieces of up to 2 MiB, which a fault maps whole. That pays only while
  // the pages come from the disk, and not from the system's cache.
  constexpr int64_t blockBytes = 512;
  int64_t blocks = countBlocksRead();
  bool readsDisk = (blocks - blocksRead.exchange(blocks)) * blockBytes > window / 64;
  madvise(start, size, readsDisk ? MADV_NORMAL : MADV_RANDOM);
}

int64_t FileBlock::residentBytesFor(int64_t size, int threads) {
  return std::min(size, windowFor(threads) + threads * taskBytes);
}

} // namespace faltung::runtime
