// Which kernels can write over a tensor, and what then keeps that tensor from being copied.
#pragma once

#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace faltung::kernel {

/// The tensor behind any number of views.
mlir::Value findViewed(mlir::Value tensor);

/// The update's only store, if it runs once for each point of the grid, as for a slice.
mlir::memref::StoreOp findSliceStore(UpdateOp update);

/// Whether a map or a convolution can be computed as late as `user`. It cannot if an update or a
/// loop has by then overwritten a larger tensor that it reads, since that would have to be copied.
bool canDelay(mlir::Operation *op, mlir::Operation *user);

/// The tensors whose memory the result of a map or a convolution can take: it reads each of their
/// elements only to compute the one at the same place. Other results have none.
llvm::SmallVector<mlir::Value> findReusableInputs(mlir::OpResult result);

} // namespace faltung::kernel
