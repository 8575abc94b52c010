#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::cpu {

/// Does all arithmetic on f16 and bf16 in f32, rounding after each op.
///
/// Conversions of bf16 become integer ops that round to nearest even, once, and keep subnormals and
/// NaNs. A bf16 is then only moved, so it becomes an i16, in the function's signature too.
void widenHalfFloats(mlir::Operation *root);

} // namespace faltung::cpu
