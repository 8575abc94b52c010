#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Chooses how each intermediate tensor lies in memory, and rewrites its reads to match.
/// Convolutions write channels last, and other kernels write in the order in which they read, so a
/// channels-first model transposes only where it reads its arguments and writes its results.
///
/// Run it after fusion. Tensors with a use that is no read by a kernel keep their layout.
mlir::LogicalResult assignLayouts(mlir::ModuleOp module);

} // namespace faltung::kernel
