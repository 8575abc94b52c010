#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// Shrinks the boxes of a convolution's totals until no two tasks share one, and adds the
/// reductions that combine those parts. Afterwards a box is 1 or `taskBox` along each index.
///
///     totals over [1, 64, 1, 4]    =>    totals over [1, 16, 1, 1], kernel.reduce over [1, 4, 1,
///     4]
void splitTotals(kernel::ConvOp conv, llvm::ArrayRef<int64_t> taskBox);

} // namespace faltung::cpu
