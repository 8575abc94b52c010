#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Composes transposes, applies those of constants, and makes those that are apart cancel.
///
/// Connected permutable ops (Permutable.h) form an island, with the branches and the gathers of
/// rows that streaming puts between them. An island takes whichever order of axes leaves the fewest
/// elements to transpose at its shores, so the pass never adds to that number:
///
///   %a = transpose %x, dims = [0, 3, 1, 2]
///   %b = tanh %a                               =>   %c = tanh %x
///   %c = transpose %b, dims = [0, 2, 3, 1]
mlir::LogicalResult cancelTransposes(mlir::ModuleOp module);

} // namespace faltung::graph
