#pragma once

#include "kernel/ir/KernelOps.h"
#include "targets/cpu/ir/ConvPlan.h"

#include "targets/cpu/ir/CpuDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "targets/cpu/ir/PlanAttr.h.inc"
