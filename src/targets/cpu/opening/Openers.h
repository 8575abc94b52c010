// One function for each kernel op. It writes the op's open form, and gives its number of tasks.
#pragma once

#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/opening/OpenFunction.h"

namespace faltung::cpu {

int64_t openMap(OpenFunction &function, kernel::MapOp map, int64_t vectorBytes);
int64_t openUpdate(OpenFunction &function, kernel::UpdateOp update, int64_t vectorBytes);
int64_t openReduce(OpenFunction &function, kernel::ReduceOp reduce, int64_t vectorBytes);
int64_t openChain(OpenFunction &function, ChainOp chain);

/// Where a convolution stands in a chain. Its tasks then go by position first.
struct Stage {
  mlir::Value task;
  int64_t usedScratch = 0;
};
int64_t openConv(OpenFunction &function, kernel::ConvOp conv, const ConvPlan &plan,
                 Stage stage = {});
mlir::FailureOr<int64_t> openAttention(OpenFunction &function, kernel::AttentionOp attention,
                                       const CpuDescription &cpu);
int64_t openPackFilter(OpenFunction &function, kernel::PackFilterOp pack, const ConvPlan &plan);

} // namespace faltung::cpu
