// A *unit* is a module that becomes one object file: a kernel, or the host functions. It is
// compiled from its text alone, without locations and in another context. So its code depends on
// nothing that its fingerprint leaves out, and can serve any model.
#pragma once

#include "support/Store.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "mlir/Pass/PassManager.h"

namespace faltung::cpu {

struct Unit {
  /// Equal only for equal modules.
  std::string fingerprint;
  /// Roughly how many ops LLVM will be given.
  int64_t ops = 0;
  /// Where its faults are reported.
  mlir::Location location;
  /// Called only if the code is not known.
  std::function<mlir::OwningOpRef<mlir::ModuleOp>()> build;
};

/// An empty module for the CPU that `program` names.
mlir::OwningOpRef<mlir::ModuleOp> createModuleFor(mlir::ModuleOp program);

/// Gives each unit's object file. Those that `store` lacks go through the passes of `lower` and
/// through LLVM, on all cores, and are kept. No thread outlives the call.
mlir::FailureOr<std::vector<std::string>> compileUnits(llvm::ArrayRef<Unit> units,
                                                       void (*lower)(mlir::OpPassManager &),
                                                       const CpuDescription &cpu, Store &store);

} // namespace faltung::cpu
