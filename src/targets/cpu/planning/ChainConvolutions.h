#pragma once

#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/planning/ChainSchedule.h"

namespace faltung::cpu {

/// Puts planned convolutions that follow each other into a `cpu.chain`, where the tensors between
/// them would leave the caches and that costs more than the smaller blocks. The three layers of an
/// inverted bottleneck are the usual case. Only blocks of positions change, so results do not.
mlir::LogicalResult chainConvolutions(mlir::ModuleOp module);

ChainStage describeStage(kernel::ConvOp conv);

} // namespace faltung::cpu
