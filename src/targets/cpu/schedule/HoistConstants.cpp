#include "targets/cpu/schedule/HoistConstants.h"

#include "graph/HoistConstants.h"
#include "kernel/ir/KernelOps.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {

LogicalResult hoistConstants(ModuleOp module) {
  return graph::hoistConstants(module, [](Operation *op) {
    if (isa<PackFilterOp>(op))
      return graph::Hoisting::Always;
    return isa<ViewOp>(op) ? graph::Hoisting::Never : graph::Hoisting::UnlessInflating;
  });
}

} // namespace faltung::cpu
