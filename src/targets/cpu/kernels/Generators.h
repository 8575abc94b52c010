// One generator for each open op but the convolution, whose are in ConvTask.h. Each emits a task.
#pragma once

#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/kernels/KernelBuilder.h"

namespace faltung::cpu {

void generateLoops(KernelBuilder &kernel, OpenLoopsOp loops);
void generateAttention(KernelBuilder &kernel, OpenAttentionOp attention);
void generatePackFilter(KernelBuilder &kernel, OpenPackOp pack);

/// Combines the lanes of a vector into a scalar, pairwise.
mlir::Value combineLanes(KernelBuilder &kernel, mlir::arith::AtomicRMWKind kind, mlir::Value value);

} // namespace faltung::cpu
