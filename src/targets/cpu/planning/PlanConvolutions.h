#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Gives each `kernel.conv` a plan for the module's CPU, and moves its filter region into a
/// `kernel.pack_filter`. That stands outside the loops in which the filter does not change.
/// Totals are split into those of tasks (`SplitTotals.h`).
/// Without `allowWinograd`, every sum is the direct one.
///
/// A module with an attribute such as `cpu.method = "direct, reads in place"` gets that algorithm,
/// with just those short cuts, in every convolution. One that it does not fit is an error.
mlir::LogicalResult planConvolutions(mlir::ModuleOp module, bool allowWinograd);

} // namespace faltung::cpu
