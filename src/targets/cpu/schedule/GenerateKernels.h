#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Replaces the open op in each kernel function by the code for one task, and adds the bytes of its
/// scratch memory to its summary. It reads nothing outside the function.
mlir::LogicalResult generateKernels(mlir::ModuleOp module);

} // namespace faltung::cpu
