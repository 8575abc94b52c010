#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::kernel {

/// Tidies the scalar regions of a kernel op. Afterwards each index is at most one `affine.apply`
/// away from the region's own, bounds tests that ranges decide are gone, a branch between two reads
/// of one tensor is one read, and nothing is computed twice or unused. A second call finds nothing
/// to do, so a pass needs it only for the kernels that it changes.
void simplifyRegions(mlir::Operation *kernel);

/// Calls `simplify` for every kernel op below `root`, and erases the ops that are then unused.
void simplifyKernels(mlir::Operation *root,
                     llvm::function_ref<void(mlir::Operation *)> simplify = simplifyRegions);

/// The ops of one kind below `root`, in order, for a loop that erases or adds some.
template <typename Op>
llvm::SmallVector<Op> collectOps(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

} // namespace faltung::kernel
