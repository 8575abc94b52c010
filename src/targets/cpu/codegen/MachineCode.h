#pragma once

#include "targets/cpu/machine/CpuDescription.h"

#include "llvm/Support/Error.h"

namespace faltung::cpu {

enum class CodeFormat { Object, Assembly };

/// Compiles a module of the LLVM dialect, in several parts at once if it is large. The parts do not
/// depend on the number of threads. The kernels' bodies are moved out of the module.
mlir::FailureOr<std::vector<std::string>>
compileModule(mlir::ModuleOp module, const CpuDescription &cpu, CodeFormat format);

/// Assembles `text` into an object file.
llvm::Expected<std::string> assemble(llvm::StringRef text, const CpuDescription &cpu);

} // namespace faltung::cpu
