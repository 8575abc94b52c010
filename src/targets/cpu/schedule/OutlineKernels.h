#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Replaces each kernel op by a call of a private function marked `host.kernel` that holds just
/// that op. The function takes the op's operands and then the tensors that it captures. Ops that
/// differ only in their locations and in which tensors they read share one function.
///
/// Unused ops are dropped, and large splat constants become kernels so that they stay out of the
/// image.
mlir::LogicalResult outlineKernels(mlir::ModuleOp module);

} // namespace faltung::cpu
