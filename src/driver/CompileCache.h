#pragma once

#include "driver/Diagnostics.h"
#include "targets/Target.h"

#include <optional>

namespace faltung {

/// What takes long to make, and needs no weights.
struct Compiled {
  runtime::Signature signature;
  /// One for each machine.
  std::vector<Code> codes;
};

/// Compiled code on disk. Entries are written whole and checked when read, so any number of
/// processes may share a folder. The least recently used go when it is full.
class CompileCache {
public:
  /// As FALTUNG_CACHE_DIR and FALTUNG_CACHE_SIZE say; nothing if they turn it off. Entries are
  /// code, so a folder that others could have written to is not used either, with a note to `warn`.
  static std::optional<CompileCache> fromEnvironment(const MessageSink &warn);

  /// A key for everything in `parts`, and for this build of the compiler.
  static std::string keyOf(llvm::ArrayRef<llvm::StringRef> parts);

  /// Trouble with the cache never fails a compilation. It goes to `warn`.
  std::optional<Compiled> find(const std::string &key, const MessageSink &warn) const;
  void store(const std::string &key, const Compiled &compiled, const MessageSink &warn) const;

private:
  CompileCache(std::string folder, int64_t maxBytes)
      : folder(std::move(folder)), maxBytes(maxBytes) {}
  std::string pathOf(const std::string &key) const;
  void evict() const;

  std::string folder;
  int64_t maxBytes;
};

} // namespace faltung
