#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Rewrites the placed ops whose rows are too long for a core (`longestHeldRow` in Storage.h).
/// Reshapes and permutes are done in tiles. Any other op works between two permutes that make a
/// shorter axis the last, which the library does for rows of any length.
mlir::LogicalResult narrowRows(mlir::ModuleOp module);

} // namespace faltung::ttnn
