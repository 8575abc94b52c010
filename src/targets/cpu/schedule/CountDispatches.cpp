#include "targets/cpu/schedule/CountDispatches.h"

#include "graph/stream/Stream.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

int64_t countRuns(Operation *op) {
  if (!op || isa<func::FuncOp>(op))
    return 1;
  Operation *owner = op->getParentOp();
  int64_t runs = countRuns(owner);
  auto steps = owner->getAttrOfType<IntegerAttr>(graph::stepsAttributeName);
  if (!steps)
    return runs;
  bool isFirst = op->getParentRegion()->getRegionNumber() == 0;
  if (isa<scf::WhileOp>(owner))
    return runs * (steps.getInt() + isFirst);
  int64_t taken = countRuns(owner->getParentOfType<scf::WhileOp>()) * steps.getInt();
  return isFirst ? taken : runs - taken;
}

} // namespace

void countDispatches(ModuleOp module) {
  module.walk([](host::DispatchOp op) {
    if (int64_t runs = countRuns(op); runs != 1)
      op->setAttr(host::timesAttributeName, Builder(op).getI64IntegerAttr(runs));
  });
}

} // namespace faltung::cpu
