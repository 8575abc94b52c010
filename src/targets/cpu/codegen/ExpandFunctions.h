#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::cpu {

/// Replaces the trigonometric and hyperbolic functions, their inverses, powers and remainders of
/// f32 and f64 by vector code, and on f64 also the functions that `approximateMath` has for f32.
/// The code for f32 uses those. All are within a few ulp, and exact for NaN, infinities and zeros.
/// A scalar gets the same bits as a lane of a vector.
///
/// The C library is left with huge angles and quotients, behind a branch, and with powers of f64.
void expandFunctions(mlir::Operation *root);

} // namespace faltung::cpu
