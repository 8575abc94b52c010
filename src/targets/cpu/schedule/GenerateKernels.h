#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Replaces the op in each kernel function by the code for one task, and each `host.copy` by the
/// dispatch of a kernel that copies. Needs planned memory. Dispatches are then counted.
///
/// Afterwards a kernel takes a flat memref for each place of its dispatches, then its scratch, then
/// the task, and carries a `host::KernelSummary`. Kernels that are never dispatched are gone.
mlir::LogicalResult generateKernels(mlir::ModuleOp module);

} // namespace faltung::cpu
