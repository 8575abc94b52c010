#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Gives every tensor its storage (Storage.h), and adds the transfers between them. Arguments and
/// results are PyTorch tensors.
///
/// Weights and constants are rearranged by PyTorch before they go to the device. Other data
/// movement is row-major, and a tensor is tiled only in the shape in which an op computes with it,
/// so a reshape through thin axes inflates nothing. The state of loops and the results of branches
/// are row-major too, unless they stay on the host (HostState.h). No row is too long for a core
/// (NarrowRows.h).
mlir::LogicalResult placeTensors(mlir::ModuleOp module);

} // namespace faltung::ttnn
