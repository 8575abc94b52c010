#include "targets/ttnn/preparation/Preparation.h"

#include "stablehlo/EntryAttributes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace faltung::ttnn {

LogicalResult dropChecks(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    llvm::BitVector checks(function.getNumResults());
    for (unsigned index : llvm::seq(function.getNumResults()))
      if (auto message =
              function.getResultAttrOfType<StringAttr>(index, stablehlo::checkAttribute)) {
        checks.set(index);
        emitRemark(UnknownLoc::get(module.getContext()))
            << "a TTNN program leaves out this check: " << message.getValue();
      }
    if (checks.none())
      continue;
    function.front().getTerminator()->eraseOperands(checks);
    if (failed(function.eraseResults(checks)))
      return failure();
  }
  return success();
}

} // namespace faltung::ttnn
