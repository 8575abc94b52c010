#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace faltung::cpu {

/// Whether the region can be evaluated for several lanes at once. It must not store in a branch.
bool isVectorizable(mlir::Region &region);

/// Evaluates a scalar region at `indices`, in each of the lanes. What is the same in all lanes
/// stays a scalar, in the results too. `others` are the region's further arguments.
Values emitRegion(KernelBuilder &kernel, mlir::Region &region, llvm::ArrayRef<Index> indices,
                  const Lanes &lanes, mlir::ValueRange others = {});

/// The address that a read, which no branch or loop holds, has where its region's indices are zero.
Index emitFirstAddress(KernelBuilder &kernel, mlir::tensor::ExtractOp read);

} // namespace faltung::cpu
