#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Where a kernel would gather from a small tensor along its innermost index, copies that tensor
/// first into one that it can read with plain vector loads. A group norm's `mean[n, c floordiv 4]`
/// becomes `spread[n, c]`.
///
/// Run it after layouts are assigned.
mlir::LogicalResult spreadGatheredReads(mlir::ModuleOp module);

} // namespace faltung::kernel
