#pragma once

#include "targets/triton/kernels/KernelText.h"

#include "llvm/ADT/StringSet.h"

namespace faltung::triton {

/// The kernels and layers of a program. Each is named after its text, so equal ones are there once,
/// and a layer has the same name, and so the same timings, in any program.
class Definitions {
public:
  /// `place` is where in the model the first use comes from.
  std::string addKernel(const KernelSource &kernel, llvm::StringRef place);
  /// `arguments` are those of `Layer` after its key.
  std::string addLayer(llvm::StringRef arguments, llvm::StringRef place);

  const std::string &getText() const { return text; }

private:
  /// Whether the name is new.
  bool begin(const std::string &name, llvm::StringRef place);

  std::string text;
  llvm::StringSet<> names;
};

/// The parts of prelude/*.py that a program with this text needs, without their imports.
std::string preludeFor(llvm::StringRef program);

} // namespace faltung::triton
