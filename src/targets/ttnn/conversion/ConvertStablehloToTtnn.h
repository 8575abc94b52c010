#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Converts every op to the `ttnn` dialect, on tensors that have no storage yet. Only counted
/// loops, branches on their counters and indices stay (ir/Indices.h). Calls must have been inlined,
/// and convolutions and pooling legalized for a `ttnn` profile.
///
/// First reports all ops that have no lowering, with the reason, and then fails without a change.
mlir::LogicalResult convertStablehloToTtnn(mlir::ModuleOp module);

} // namespace faltung::ttnn
