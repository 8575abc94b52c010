#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::tile {

/// Lowers tiles of any shape to `vector`, `memref`, `arith` and `scf`, one row at a time.
///
/// Afterwards no tile op or type is left. Elementwise ops, broadcasts, slices and control flow work
/// on one-dimensional vectors; only other `vector` ops still see two dimensions. A tile that passes
/// through a call or a function's signature is an error.
mlir::LogicalResult convertTileToVector(mlir::Operation *root, bool hasMaskedMemoryOps);

} // namespace faltung::tile
