#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Turns each StableHLO op into ops of the `kernel` dialect, and control flow into `scf` on
/// tensors. Ops are taken one at a time: fusion, layout and vectorisation are left to later passes.
///
/// The module must have passed `checkSupport`, so a failure here is a bug of the compiler.
/// Afterwards all integers are signless, in function signatures too.
mlir::LogicalResult convertStableHloToKernels(mlir::ModuleOp module);

} // namespace faltung::kernel
