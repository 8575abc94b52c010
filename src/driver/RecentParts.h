#pragma once

#include "support/Store.h"

#include "llvm/ADT/StringMap.h"

#include <list>
#include <mutex>

namespace faltung {

/// A store in memory, for any number of threads. The least recently used go when it is full.
class RecentParts : public Store {
public:
  explicit RecentParts(size_t maxBytes) : maxBytes(maxBytes) {}

  std::optional<std::string> find(llvm::StringRef key) override;
  void keep(llvm::StringRef key, llvm::StringRef bytes) override;

private:
  struct Part {
    std::string key, bytes;
    size_t size() const { return sizeof *this + 2 * key.size() + bytes.size(); }
  };

  size_t maxBytes, heldBytes = 0;
  std::mutex mutex;
  /// The latest is first.
  std::list<Part> parts;
  llvm::StringMap<std::list<Part>::iterator> places;
};

} // namespace faltung
