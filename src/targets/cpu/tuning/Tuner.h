#pragma once

#include "support/Store.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// `planConvolutions`, but each layer takes the fastest of its best few plans on this machine,
/// which must be the module's CPU. Each distinct layer is timed once, unless `store` knows its
/// times. With `keepsSizesAttributeName` (targets/Footprint.h), no plan needs more memory than the
/// planner's.
mlir::LogicalResult planAndTune(mlir::ModuleOp module, bool allowFastAlgorithms, Store &store);

} // namespace faltung::cpu
