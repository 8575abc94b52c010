#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Converts `func`, `scf`, `cf`, `arith`, `math`, `memref` and `vector` to the LLVM dialect. An
/// index has 64 bits, and a memref argument is a bare pointer.
///
/// Needs `lowerVectors`, `widenHalfFloats` and `callLibm`. Any op that is left, but for `host` ops,
/// is a bug of the compiler.
mlir::LogicalResult convertToLlvm(mlir::ModuleOp module);

} // namespace faltung::cpu
