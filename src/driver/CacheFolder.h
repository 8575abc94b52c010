#pragma once

#include "driver/Diagnostics.h"
#include "runtime/Sections.h"

#include <optional>

namespace faltung {

/// The compile cache on disk. Entries are written whole and checked when read, so any number of
/// processes may share a folder. The least recently used go when it is full.
class CacheFolder {
public:
  /// An entry's name ends in one of these. Other files are left alone.
  static constexpr llvm::StringLiteral programSuffix = ".faltung-cache",
                                       partSuffix = ".faltung-part";

  /// As FALTUNG_CACHE_DIR and FALTUNG_CACHE_SIZE say; nothing if they turn it off. Entries are
  /// code, so a folder that others could have written to is not used either. Trouble never fails a
  /// compilation: the first of each kind goes to `warn`.
  static std::optional<CacheFolder> fromEnvironment(const MessageSink &warn);

  const std::string &path() const { return folder; }

  /// Hands an entry's sections to `decode`, which throws runtime::Error if they are damaged. It is
  /// not called if there is no sound entry.
  void read(const std::string &name,
            llvm::function_ref<void(llvm::ArrayRef<runtime::Section>)> decode);
  void write(const std::string &name, llvm::ArrayRef<runtime::Section> sections);

private:
  CacheFolder(std::string folder, int64_t maxBytes, MessageSink warn)
      : folder(std::move(folder)), maxBytes(maxBytes), warn(std::move(warn)) {}
  void makeRoom(int64_t addedBytes) const;
  /// Gives the bytes that are left.
  int64_t evict() const;

  std::string folder;
  int64_t maxBytes;
  MessageSink warn;
  bool hasMetDamage = false, hasFailedToWrite = false;
};

} // namespace faltung
