#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace faltung {

/// Remembers what took long to make, as bytes by key. A key is any bytes, and must cover all that
/// the value depends on but the build of the compiler. Anything may be forgotten at any time, and
/// what is found is what was kept. It is for one thread at a time, and never fails.
///
/// This one forgets everything at once.
class Store {
public:
  virtual ~Store() = default;
  virtual std::optional<std::string> find(llvm::StringRef /*key*/) { return std::nullopt; }
  virtual void keep(llvm::StringRef /*key*/, llvm::StringRef /*bytes*/) {}

  static Store &none() {
    static Store store;
    return store;
  }
};

} // namespace faltung
