#pragma once

#include "targets/cpu/ir/PlanAttr.h"

#define GET_OP_CLASSES
#include "targets/cpu/ir/OpenOps.h.inc"

namespace faltung::cpu {

/// More elements than any tensor has. A buffer of an open kernel has this many, since it is passed
/// as a bare pointer, which needs a static type.
inline constexpr int64_t mostElements = int64_t{1} << 48;

} // namespace faltung::cpu
