// One generator for each kernel op but the convolution, whose are in ConvTask.h. Each emits a task
// and says how many there are.
#pragma once

#include "kernel/ir/KernelOps.h"
#include "targets/cpu/kernels/KernelBuilder.h"
#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {

int64_t generateMap(KernelBuilder &kernel, kernel::MapOp map, int64_t vectorBytes);
int64_t generateReduce(KernelBuilder &kernel, kernel::ReduceOp reduce, int64_t vectorBytes);
int64_t generateUpdate(KernelBuilder &kernel, kernel::UpdateOp update, int64_t vectorBytes);
int64_t generatePackFilter(KernelBuilder &kernel, kernel::PackFilterOp pack,
                           const ConvLayout &layout);

/// Combines the lanes of a vector into a scalar, pairwise.
mlir::Value combineLanes(KernelBuilder &kernel, mlir::arith::AtomicRMWKind kind, mlir::Value value);

} // namespace faltung::cpu
