#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::tile {

/// What the tile passes know of the CPU.
struct VectorUnit {
  int64_t bytes = 0;
  bool hasMaskedMemoryOps = false;
};

using GetVectorUnit = mlir::FailureOr<VectorUnit> (*)(mlir::ModuleOp);

/// Registers `tile-decompose` and `convert-tile-to-vector`.
void registerPasses(GetVectorUnit getVectorUnit);

} // namespace faltung::tile
