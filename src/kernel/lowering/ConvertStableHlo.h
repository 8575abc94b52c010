#pragma once

#include "kernel/Policy.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Turns each StableHLO op into ops of the `kernel` dialect, and control flow into `scf` on
/// tensors. Ops are taken one at a time: fusion, layout and vectorisation are left to later passes.
///
/// The module must have passed `checkSupport`. Afterwards all integers are signless, in function
/// signatures too.
mlir::LogicalResult convertStableHlo(mlir::ModuleOp module, const Policy &policy);

} // namespace faltung::kernel
