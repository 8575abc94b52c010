#pragma once

#include "kernel/Policy.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Lets a convolution sum its result over positions as it writes it, where a reduction would read
/// all of it again. The convolution gives totals for each channel, and the reduction only combines
/// those. A norm over groups of 8 channels becomes:
///
///     %y = kernel.conv ...                   %y, %t = kernel.conv ... totals over [64, 1, 1]
///     %s = reduce over [64, 8] { %y }   =>   %s = reduce over [8] { %t }
///
/// Run it after layouts are assigned: only a result whose channels are neighbours is summed.
mlir::LogicalResult fuseTotals(mlir::ModuleOp module, const Policy &policy);

} // namespace faltung::kernel
