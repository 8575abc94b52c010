#pragma once

#include "runtime/FileDescriptor.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace faltung::runtime {

/// A mapped temporary file, for the tensors of one call that do not fit in memory. The child of a
/// `fork` does not inherit it.
class FileBlock {
public:
  /// Throws as `reserveTemporaryFile` does. A size of 0 makes no file.
  FileBlock(int64_t size, int threads);
  FileBlock(const FileBlock &) = delete;
  FileBlock &operator=(const FileBlock &) = delete;
  ~FileBlock();

  std::byte *data() const { return start; }

  /// To be called after each task that uses the block, on any thread. Once enough of its pages are
  /// in the process's memory, it hands them all back to the system, which keeps their contents.
  void limitResidentPages();

  /// The memory that a block then takes.
  static int64_t residentBytesFor(int64_t size, int threads);

private:
  int64_t measureMappedBytes() const;
  void release();

  std::byte *start = nullptr;
  int64_t size;
  /// How much may come in between two releases.
  int64_t window;
  FileDescriptor statistics;
  /// The least that was measured since the last release.
  std::atomic<int64_t> lowMark = 0;
  /// By the process, until the last release.
  std::atomic<int64_t> blocksRead = 0;
};

} // namespace faltung::runtime
