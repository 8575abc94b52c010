#pragma once

#include "targets/triton/kernels/Term.h"

#include "llvm/ADT/StringMap.h"

namespace faltung::triton {

/// A Triton function without its name, which the program derives from the rest.
struct KernelSource {
  /// What the name starts with.
  std::string kind;
  llvm::SmallVector<std::string> parameters;
  std::string body;
};

/// The statements of a kernel. Each name is assigned once, unless it is the state of a loop.
class KernelText {
public:
  void addParameter(std::string name) { source.parameters.push_back(std::move(name)); }
  /// A number is added to all but the first of the names with one stem.
  std::string freshName(llvm::StringRef stem);

  void line(const llvm::Twine &statement);
  std::string assign(llvm::StringRef stem, const llvm::Twine &expression);
  /// The same for an expression whose value never changes. It may have a name already.
  std::string let(llvm::StringRef stem, const std::string &expression);
  void block(const llvm::Twine &header, llvm::function_ref<void()> fill);

  KernelSource finish(llvm::StringRef kind);

private:
  KernelSource source;
  llvm::StringMap<int> uses;
  /// The names of expressions, for each block that is open.
  llvm::SmallVector<llvm::StringMap<std::string>> scopes{1};
};

} // namespace faltung::triton
