#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Runs `graph::hoistConstants` on planned kernels. A packed filter is kept even if it is larger
/// than the weights that it is made from.
mlir::LogicalResult hoistConstants(mlir::ModuleOp module);

} // namespace faltung::cpu
