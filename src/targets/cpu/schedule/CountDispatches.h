#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Says on each `host.dispatch` that does not run once in a call how often it does, from the steps
/// that streaming left on loops and branches. Any other loop or branch counts as running once.
void countDispatches(mlir::ModuleOp module);

} // namespace faltung::cpu
