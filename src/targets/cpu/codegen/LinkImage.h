#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace faltung::cpu {

/// Links object files into a shared object that has no undefined symbols. Any thread may call it.
/// If the system is at fault rather than the objects, it throws runtime::Error.
llvm::Expected<std::string> linkImage(llvm::ArrayRef<std::string> objects);

} // namespace faltung::cpu
