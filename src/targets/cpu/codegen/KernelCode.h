// Kernels are known by their structure before they are generated, so those that differ only in
// their names, locations and summaries share one piece of code, within a model and between models.
#pragma once

#include "targets/cpu/codegen/Units.h"

namespace faltung::cpu {

/// Names each open kernel's code, and adds the scratch bytes to its summary. The kernel itself
/// stays as it is: if `store` does not know it, a copy is generated. Needs `markAliasedBuffers`.
mlir::LogicalResult identifyKernels(mlir::ModuleOp module, Store &store);

/// What the kernel's function is called in the image: its own name unless it has been identified.
llvm::StringRef getCodeName(mlir::Operation *kernel);

/// One for each piece of code that the identified kernels need. They refer to the module.
std::vector<Unit> listKernelUnits(mlir::ModuleOp module);

} // namespace faltung::cpu
