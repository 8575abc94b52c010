#include "targets/ttnn/Survey.h"

#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::ttnn {

double tiledBytes(Value tensor) {
  return double(tiledElements(stablehlo::shapeOf(tensor))) *
         getElementTypeOrSelf(tensor).getIntOrFloatBitWidth() / 8;
}

Survey survey(ModuleOp module) {
  Survey found;
  auto keepLarger = [](Value &largest, Value tensor) {
    if (!largest || tiledBytes(tensor) > tiledBytes(largest))
      largest = tensor;
  };
  module.walk([&](Operation *op) {
    if (auto cast = dyn_cast<TypecastOp>(op); cast && cast.getForcedBy())
      found.roundings.push_back(op);
    if (!isa<TtnnDialect>(op->getDialect()) || storageOf(op->getResult(0)) != Storage::Tile)
      return;
    Value tensor = op->getResult(0);
    keepLarger(found.largestTiled, tensor);
    if (inflationOf(stablehlo::shapeOf(tensor)) > 2) {
      keepLarger(found.largestInflated, tensor);
      ++found.inflatedCount;
      found.inflatedBytes += tiledBytes(tensor);
    }
  });
  return found;
}

} // namespace faltung::ttnn
