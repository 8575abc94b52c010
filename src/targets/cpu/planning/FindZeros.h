#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// Whether the input comes from a ReLU, through ops that leave zeros as they are, so that about
/// half of it can be expected to be zero. Only speed depends on the answer.
bool hasRectifiedInput(kernel::ConvOp conv);

} // namespace faltung::cpu
