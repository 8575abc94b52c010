#pragma once

#include <cstddef>
#include <cstdint>

namespace faltung::runtime {

/// A mapped temporary file, for tensors that do not fit in memory. It has no name, so it is gone
/// however the process ends.
class FileBlock {
public:
  /// Reserves the space, so that no write can fail later. Throws if there is no folder on a disk
  /// with room. A size of 0 makes no file.
  explicit FileBlock(int64_t size);
  FileBlock(const FileBlock &) = delete;
  FileBlock &operator=(const FileBlock &) = delete;
  ~FileBlock();

  std::byte *data() const { return start; }

  /// Takes its pages out of the process's memory. The contents stay, even of pages that other
  /// threads are writing.
  void releasePages() const;

private:
  std::byte *start = nullptr;
  int64_t size;
};

} // namespace faltung::runtime
