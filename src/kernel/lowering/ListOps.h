#pragma once

#include "kernel/Policy.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Prints to standard output a Markdown table of what the target does with each op that a model may
/// hold. It is the table of docs/ops.md. The module only provides a context.
mlir::LogicalResult listOps(mlir::ModuleOp module, const Policy &policy);

} // namespace faltung::kernel
