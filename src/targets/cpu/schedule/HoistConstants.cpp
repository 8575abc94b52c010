#include "targets/cpu/schedule/HoistConstants.h"

#include "graph/HoistConstants.h"
#include "kernel/ir/KernelOps.h"

using namespace mlir;

namespace faltung::cpu {

LogicalResult hoistConstants(ModuleOp module) {
  return graph::hoistConstants(module, [](Operation *op) {
    if (isa<kernel::PackFilterOp>(op))
      return graph::Hoisting::Always;
    return isa<kernel::ViewOp>(op) ? graph::Hoisting::Never : graph::Hoisting::UnlessInflating;
  });
}

} // namespace faltung::cpu
