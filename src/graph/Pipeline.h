// The way from a model as it was read to what every target starts from. The two halves are apart
// because a program's signature is taken between them. A failure of either is the model's fault.
#pragma once

#include "mlir/Pass/PassManager.h"

namespace faltung::graph {

/// Needs the entry to be the only public function. Leaves it the only function, with static shapes
/// and with Faltung's spelling of argument types.
void buildSpecializationPipeline(mlir::OpPassManager &passes);

/// Leaves fewer kinds of op, and no tuples or complex numbers.
void buildSimplificationPipeline(mlir::OpPassManager &passes);

/// Makes each graph transformation available to `faltung-opt`.
void registerPasses();

} // namespace faltung::graph
