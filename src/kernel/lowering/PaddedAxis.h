#pragma once

#include "kernel/lowering/ScalarBuilder.h"

namespace faltung::kernel {

/// An axis of a tensor that is dilated and then padded, as `pad` and windows see it.
struct PaddedAxis {
  int64_t size; ///< Before both. Not zero.
  int64_t low, high;
  int64_t dilation = 1;
};

/// Gives `inside(indices)` where `positions` in the padded tensor fall on an element of the tensor
/// itself, and `outside` elsewhere. Each axis has a branch of its own, so that a test along an axis
/// that is not vectorised stays a scalar test.
Values branchOnPadding(ScalarBuilder &b, llvm::ArrayRef<PaddedAxis> axes,
                       llvm::ArrayRef<mlir::AffineExpr> positions, mlir::ValueRange dimensions,
                       llvm::function_ref<Values(mlir::ValueRange indices)> inside,
                       mlir::ValueRange outside);

} // namespace faltung::kernel
