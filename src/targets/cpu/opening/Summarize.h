#pragma once

#include "targets/cpu/schedule/HostOps.h"

namespace faltung::cpu {

/// What people are told of the op of a kernel function. A convolution has a plan for a CPU.
host::KernelSummary summarize(mlir::Operation *op, int64_t tasks);

} // namespace faltung::cpu
