#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"

namespace faltung::cpu {

/// Whether the region can be evaluated for several lanes at once. It must not store in a branch.
bool isVectorizable(mlir::Region &region);

/// Evaluates a scalar region at `indices`, in each of the lanes. What is the same in all lanes
/// stays a scalar, in the results too. `others` are the region's further arguments.
Values emitRegion(KernelBuilder &kernel, mlir::Region &region, llvm::ArrayRef<Index> indices,
                  const Lanes &lanes, mlir::ValueRange others = {});

} // namespace faltung::cpu
