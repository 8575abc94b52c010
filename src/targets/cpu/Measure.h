#pragma once

#include "targets/Target.h"

namespace faltung::cpu {

/// Needs a module whose kernels have been identified. All is exact but the size of the machine
/// code.
Footprint measure(mlir::ModuleOp module, const Job &job);

/// The peak that the runtime will find for this code.
int64_t peakOf(const Code &code, const Job &job);

} // namespace faltung::cpu
