#pragma once

#include "targets/cpu/machine/CpuDescription.h"

#include "llvm-c/TargetMachine.h"

namespace faltung::cpu {

enum class CodeFormat { Object, Assembly };

/// LLVM's back end for a CPU. It takes a while to set up, and serves any number of modules, one at
/// a time. Every symbol but those of runtime/Abi.h is hidden.
class CodeGenerator {
public:
  explicit CodeGenerator(CpuDescription cpu);

  /// Compiles a module of the LLVM dialect.
  mlir::FailureOr<std::string> compile(mlir::ModuleOp module,
                                       CodeFormat format = CodeFormat::Object);

private:
  CpuDescription cpu;
  std::unique_ptr<LLVMOpaqueTargetMachine, void (*)(LLVMTargetMachineRef)> machine;
};

} // namespace faltung::cpu
