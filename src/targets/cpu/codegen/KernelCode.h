// Kernels are known by their structure before they are generated, so those that differ only in
// their names, locations and summaries share one piece of code, within a model and between models.
#pragma once

#include "targets/cpu/codegen/Units.h"

namespace faltung::cpu {

/// Names each kernel's code, and gives the kernel the summary that generating it would. The kernel
/// itself stays as it is: if `store` does not know it, a copy is generated. A kernel that has a
/// summary already keeps that, but for the scratch bytes. Needs `markAliasedBuffers`.
mlir::LogicalResult identifyKernels(mlir::ModuleOp module, Store &store);

/// What the kernel's function is called in the image: its own name unless it has been identified.
llvm::StringRef getCodeName(mlir::Operation *kernel);

/// One for each piece of code that the identified kernels need. They refer to the module.
std::vector<Unit> listKernelUnits(mlir::ModuleOp module);

} // namespace faltung::cpu
