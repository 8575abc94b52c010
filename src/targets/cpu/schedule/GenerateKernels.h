#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Replaces the op in each kernel function by the code for one task. It reads nothing outside
/// the function but the module's CPU.
///
/// Afterwards a kernel takes a flat memref for each place of its dispatches, then its scratch, then
/// the task, and carries a `host::KernelSummary`.
mlir::LogicalResult generateKernels(mlir::ModuleOp module);

} // namespace faltung::cpu
