#pragma once

#include "kernel/ir/KernelOps.h"
#include "runtime/Encoding.h"
#include "targets/cpu/ir/ConvPlan.h"

#include "targets/cpu/ir/CpuDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "targets/cpu/ir/PlanAttr.h.inc"

namespace faltung::cpu {

/// For a store that this build alone reads.
void encodePlan(const ConvPlan &plan, runtime::Encoder &out);
ConvPlan decodePlan(runtime::Decoder &in);

} // namespace faltung::cpu
