// How often the ops of a streamed model run.
#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::stablehlo {

/// On a `while`: how often its body runs. On an `if` in it: in how many of those it is true.
inline constexpr llvm::StringLiteral stepsAttributeName = "faltung.steps";

/// How often `op` runs in one call of its function, by those attributes, which the `while` and `if`
/// of `scf` may have too. Any other loop or branch counts as running once.
int64_t countRuns(mlir::Operation *op);

} // namespace faltung::stablehlo
