#include "stablehlo/Steps.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

namespace faltung::stablehlo {

static bool isLoop(Operation *op) { return op->getName().stripDialect() == "while"; }

int64_t countRuns(Operation *op) {
  Operation *owner = op ? op->getParentOp() : nullptr;
  if (!owner)
    return 1;
  int64_t runs = countRuns(owner);
  auto steps = owner->getAttrOfType<IntegerAttr>(stepsAttributeName);
  if (!steps)
    return runs;
  bool isFirst = op->getParentRegion()->getRegionNumber() == 0;
  if (isLoop(owner))
    return runs * (steps.getInt() + isFirst);
  Operation *loop = owner;
  while (loop && !isLoop(loop))
    loop = loop->getParentOp();
  int64_t taken = countRuns(loop) * steps.getInt();
  return isFirst ? taken : runs - taken;
}

} // namespace faltung::stablehlo
