#pragma once

#include "targets/cpu/machine/CpuDescription.h"

#include "llvm/Support/Error.h"

namespace faltung::cpu {

struct ImportStubs {
  /// Defines the import table, and each function as a jump through its entry.
  std::string assembly;
  /// The length of the table.
  uint32_t count = 0;
};

/// Makes stubs for the functions of FALTUNG_IMPORTS that `objects` call.
llvm::Expected<ImportStubs> createImportStubs(llvm::ArrayRef<std::string> objects,
                                              const CpuDescription &cpu);

} // namespace faltung::cpu
