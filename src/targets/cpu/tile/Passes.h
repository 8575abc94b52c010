#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::tile {

/// Splits marked tiles into the registers of the module's CPU, and lowers all tiles to vector code.
mlir::LogicalResult lowerTiles(mlir::ModuleOp module);

/// Registers its two halves, `tile-decompose` and `convert-tile-to-vector`.
void registerPasses();

} // namespace faltung::tile
