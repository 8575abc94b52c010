#pragma once

#include "kernel/Policy.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Chooses how each intermediate tensor lies in memory, and rewrites its reads to match.
/// Convolutions write in the order that the policy gives, and other kernels in the order in which
/// they read. So a model in any layout transposes only where it reads its arguments and writes its
/// results.
///
/// Run it after fusion. Tensors with a use that is no read by a kernel keep their layout, and so
/// do a convolution's destination and its totals.
mlir::LogicalResult assignLayouts(mlir::ModuleOp module, const Policy &policy);

} // namespace faltung::kernel
