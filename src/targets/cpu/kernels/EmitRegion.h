#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"

namespace faltung::cpu {

/// Evaluates a region of an open op at `indices`, in each of the lanes. What is the same in all
/// lanes stays a scalar, in the results too. `others` are the region's further arguments.
Values emitRegion(KernelBuilder &kernel, mlir::Region &region, llvm::ArrayRef<Index> indices,
                  const Lanes &lanes, mlir::ValueRange others = {});

/// Prefetches `elements` from each address that the region would load or store at `indices`, unless
/// that is the same for all values of the first `positions` indices, or depends on data.
void emitPrefetches(KernelBuilder &kernel, mlir::Region &region, llvm::ArrayRef<Index> indices,
                    size_t positions, mlir::ValueRange others, int64_t elements);

/// Whether the region is a long chain of instructions that wait for each other, as a transcendental
/// function is. It is then quicker on several vectors at once, whose chains are interleaved.
bool isLongChain(mlir::Region &region);

/// For a region that yields what it loads: the buffer, and the address at `indices`. Nothing is
/// loaded.
std::pair<mlir::Value, Index> emitAddress(KernelBuilder &kernel, mlir::Region &region,
                                          llvm::ArrayRef<Index> indices);

} // namespace faltung::cpu
