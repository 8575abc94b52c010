#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Splits a long reduction into one that gives partial results and one that combines them. The
/// first has enough results to share among threads and to fill vectors, and reads cache-sized
/// pieces; short sums also round less. The pieces depend on shapes alone, so results do not depend
/// on the threads.
///
/// Run it after layouts are assigned.
mlir::LogicalResult splitReductions(mlir::ModuleOp module);

} // namespace faltung::cpu
