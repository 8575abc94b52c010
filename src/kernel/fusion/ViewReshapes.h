#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Turns each map that copies a whole tensor in order into a `kernel.view`, which moves nothing.
mlir::LogicalResult viewReshapes(mlir::ModuleOp module);

} // namespace faltung::kernel
