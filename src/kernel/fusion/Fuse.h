#pragma once

#include "kernel/Policy.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Moves the computation of tensors into the kernels that read them, and maps that read a
/// convolution into its output region, wherever that saves a pass over memory with no more
/// recomputation than the policy allows. Work on weights alone is kept apart from the rest, so that
/// it can be hoisted, and no read moves past an update or a loop that overwrites its tensor.
///
///     %c = kernel.conv ... output { yield %sum }          %y = kernel.conv ... output {
///     %b = kernel.map { %c[i, j] + %bias[j] }       =>      yield max(%sum + %bias[j], 0)
///     %y = kernel.map { max(%b[i, j], 0) }                }
mlir::LogicalResult fuse(mlir::ModuleOp module, const Policy &policy);

} // namespace faltung::kernel
