#pragma once

#include "targets/cpu/codegen/Numbers.h"

namespace faltung::cpu {

/// Expands `1 / (1 + exp(x))` and `1 + erf(x)` on vectors of f32, which are the heart of SiLU and
/// GELU. The sum hides the last digits of a small term, so these take fewer instructions than the
/// functions alone, and are as accurate as the sum was.
void approximateActivations(mlir::Operation *root);

/// `exp(x) / 2^halvings` for an x that is not above zero, and a whole number of halvings. What
/// would be subnormal is zero.
Numbers scaledDecay(Numbers x, Numbers halvings);

} // namespace faltung::cpu
