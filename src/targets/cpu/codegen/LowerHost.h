#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Lowers the `host` ops to the LLVM dialect, and gives the host functions the signatures of
/// runtime/Abi.h. Needs the kernels' summaries. Afterwards the module carries its `ProgramSummary`
/// and declares the kernels' entries. Tasks, places and constants are in globals, not in the code.
mlir::LogicalResult lowerHost(mlir::ModuleOp module);

} // namespace faltung::cpu
