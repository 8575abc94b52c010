#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::cpu {

/// Replaces exp, expm1, log, log1p, tanh, erf and erfc of f32 by branch-free polynomials. They are
/// within a few ulp everywhere, subnormals included, and exact for NaN, infinities and zeros. A
/// scalar gets the same bits as a lane of a vector.
void approximateMath(mlir::Operation *root);

} // namespace faltung::cpu
