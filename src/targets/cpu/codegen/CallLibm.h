#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Replaces the `math` ops on f32 and f64 for which LLVM has no accurate intrinsic by calls of the
/// C library, one for each lane. LLVM itself does the same to its intrinsics for the others.
void callLibm(mlir::ModuleOp module);

} // namespace faltung::cpu
