#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Replaces each op without side effects by an equal one that comes before it, in its own block or
/// around it.
///
/// Unlike MLIR's CSE it hashes what is in an op's regions too. Otherwise branches on one condition
/// all collide, and take quadratic time.
mlir::LogicalResult mergeEqualOps(mlir::ModuleOp module);

/// The same below one op.
void mergeEqualOpsBelow(mlir::Operation *root);

} // namespace faltung::graph
