#pragma once

#include "kernel/lowering/Lowering.h"
#include "kernel/lowering/MatchAttention.h"

namespace faltung::kernel {

/// Gives the result of `last` by a `kernel.attention`. The ops before it are then unused.
mlir::Value lowerAttention(Lowering &lowering, stablehlo::DotGeneralOp last,
                           const Attention &attention);

} // namespace faltung::kernel
