#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// Shrinks the boxes of a convolution's totals until no two tasks share one, and adds the
/// reduction that combines those parts. Afterwards a box is 1 or `taskBox` along each index.
///
///     totals over [64, 1, 4]    =>    totals over [16, 1, 1], kernel.reduce over [4, 1, 4]
void splitTotals(kernel::ConvOp conv, llvm::ArrayRef<int64_t> taskBox);

} // namespace faltung::cpu
