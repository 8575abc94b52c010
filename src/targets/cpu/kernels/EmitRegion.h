#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"

namespace faltung::cpu {

/// Evaluates a region of an open op at `indices`, in each of the lanes. What is the same in all
/// lanes stays a scalar, in the results too. `others` are the region's further arguments.
Values emitRegion(KernelBuilder &kernel, mlir::Region &region, llvm::ArrayRef<Index> indices,
                  const Lanes &lanes, mlir::ValueRange others = {});

/// For a region that yields what it loads: the buffer, and the address at `indices`. Nothing is
/// loaded.
std::pair<mlir::Value, Index> emitAddress(KernelBuilder &kernel, mlir::Region &region,
                                          llvm::ArrayRef<Index> indices);

} // namespace faltung::cpu
