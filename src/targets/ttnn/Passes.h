#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace faltung::ttnn {

void registerDialect(mlir::DialectRegistry &registry);

/// Makes each step of the pipeline, and the whole of it, available to `faltung-opt`.
void registerPasses();

} // namespace faltung::ttnn
