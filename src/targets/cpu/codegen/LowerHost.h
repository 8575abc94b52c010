#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Lowers the `host` ops to the LLVM dialect, and gives the host functions the signatures of
/// runtime/Abi.h. Needs everything else in that dialect. Afterwards the module carries its
/// `ProgramSummary`, and each kernel has an entry of type `FaltungKernel`.
mlir::LogicalResult lowerHost(mlir::ModuleOp module);

} // namespace faltung::cpu
