#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// Only what a packed filter depends on: the channels and the window, and how `tile` cuts that up.
/// A causal layer's first frames have another padding than the later ones, and share their filter.
kernel::GeometryAttr getFilterGeometry(kernel::GeometryAttr geometry, llvm::ArrayRef<int64_t> tile);

} // namespace faltung::cpu
