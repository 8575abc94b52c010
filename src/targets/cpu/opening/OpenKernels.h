#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Takes the sizes out of the kernels, so that one piece of code serves many.
///
/// Needs planned memory. Afterwards copies are dispatches too, and each kernel function has its
/// summary and at most one open op (`ir/OpenOps.td`). It takes flat buffers, a table of numbers,
/// the scratch memory and the task. The table is a constant, and the last place of each dispatch.
mlir::LogicalResult openKernels(mlir::ModuleOp module);

} // namespace faltung::cpu
