#pragma once

#include "driver/CacheFolder.h"
#include "targets/Target.h"

#include <optional>

namespace faltung {

/// What takes long to make, and needs no weights.
struct Compiled {
  runtime::Signature signature;
  /// One for each machine.
  std::vector<Code> codes;
};

/// One compilation's use of the cache. Whole programs are kept on disk. As a store, it keeps the
/// parts that programs share both there and in the process, which needs no usable folder.
class CompileCache : public Store {
public:
  explicit CompileCache(const MessageSink &warn) : folder(CacheFolder::fromEnvironment(warn)) {}

  /// A key for everything in `parts`, for this build of the compiler, and for whether it verifies.
  static std::string keyOf(llvm::ArrayRef<llvm::StringRef> parts);

  std::optional<Compiled> findProgram(const std::string &key);
  void keepProgram(const std::string &key, const Compiled &compiled);

  std::optional<std::string> find(llvm::StringRef key) override;
  void keep(llvm::StringRef key, llvm::StringRef bytes) override;

private:
  std::string keyInProcess(const std::string &name) const;

  std::optional<CacheFolder> folder;
};

} // namespace faltung
