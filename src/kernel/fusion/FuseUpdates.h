#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Where a `kernel.update` only copies a convolution's result into a slice, gives the convolution
/// that slice as its destination.
///
///     %c = kernel.conv ...                                  %y = kernel.conv ... into %x
///     %y = kernel.update %x { %x[%t + i, j] = %c[i, j] }  =>     start { yield %t, 0 }
///
/// Run it after layouts are assigned and views are made. The slice must have the order in memory
/// that the result was given, so that no plan changes, and no tensor may need a copy because of it.
mlir::LogicalResult fuseUpdates(mlir::ModuleOp module);

} // namespace faltung::kernel
