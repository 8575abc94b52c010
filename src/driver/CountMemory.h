#pragma once

#include "targets/Footprint.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung {

/// What a back end that is not ours needs for a function without calls, if it runs the ops in their
/// order and fuses little. Each result has memory until its last use, but a broadcast is a view,
/// and elementwise ops, reshapes, updates and loops take over that of operands which end there.
/// A filter that is computed from weights is kept beside them.
Footprint countMemory(mlir::func::FuncOp function);

} // namespace faltung
