#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::cpu {

/// Moves each load, with the casts and broadcasts that follow it, down to its first use in its
/// block, or to the next op that may write memory.
///
/// LLVM mostly keeps the order that it is given. A register-blocked product has no registers to
/// spare for all the values of a tile's load, only for one row's at a time.
void sinkLoads(mlir::Operation *root);

} // namespace faltung::cpu
