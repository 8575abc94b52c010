#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Replaces each `host.copy` by the dispatch of a kernel that copies, which needs no generating.
/// Needs planned memory. Afterwards dispatches are counted, and kernels that have none are gone.
mlir::LogicalResult completeDispatches(mlir::ModuleOp module);

} // namespace faltung::cpu
