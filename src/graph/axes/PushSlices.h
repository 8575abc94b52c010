// Passes that show the rules of Passage.h at work, for their tests. No pipeline runs them.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Where a function returns a range of one dimension of a tensor, computes only that range, from
/// the ranges of the arguments that it needs. A remark lists the steps, and unused ops are erased.
mlir::LogicalResult pushSlices(mlir::ModuleOp module);

/// Prints a line for each op that has a rule: its name, then `elementwise` or `own`.
mlir::LogicalResult listAxisRules(mlir::ModuleOp module);

} // namespace faltung::graph
