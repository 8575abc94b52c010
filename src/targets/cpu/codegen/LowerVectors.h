#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::cpu {

/// Rewrites the `vector`, `memref`, `arith` and `affine` ops that LLVM has no counterpart for, such
/// as transposes, masks and subviews, into simpler ones.
void lowerVectors(mlir::Operation *root);

} // namespace faltung::cpu
