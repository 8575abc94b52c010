#include "targets/cpu/schedule/CountDispatches.h"

#include "stablehlo/Steps.h"
#include "targets/cpu/schedule/HostOps.h"

using namespace mlir;

namespace faltung::cpu {

void countDispatches(ModuleOp module) {
  module.walk([](host::DispatchOp op) {
    if (int64_t runs = stablehlo::countRuns(op); runs != 1)
      op->setAttr(host::timesAttributeName, Builder(op).getI64IntegerAttr(runs));
  });
}

} // namespace faltung::cpu
