#include "graph/Lookups.h"
#include "graph/rank/Wishes.h"
#include "stablehlo/Ops.h"
#include "stablehlo/building/Arrays.h"
#include "targets/onnx/Preparation.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx {
namespace {

Value takeSlice(TensorBuilder &b, DynamicSliceOp op) {
  Value x = op.getOperand();
  for (int64_t axis : graph::shorterAxes(op, x)) {
    int64_t size = shapeOf(op)[axis];
    Tensor start = graph::clampIndex({b, op.getStartIndices()[axis]}, shapeOf(x)[axis] - size);
    x = graph::takeInPlace(b, x, axis, b.iota(size, start.elementType(), 0) + start);
  }
  return x;
}

/// The update is stretched to the operand's shape, and chosen where it belongs.
Value selectUpdate(TensorBuilder &b, DynamicUpdateSliceOp op) {
  Tensor x(b, op.getOperand()), update(b, op.getUpdate()), isUpdated;
  for (int64_t axis : graph::shorterAxes(update, x)) {
    int64_t size = update.size(axis);
    Tensor start = graph::clampIndex({b, op.getStartIndices()[axis]}, x.size(axis) - size);
    Tensor positions = b.iota(x.size(axis), start.elementType(), 0) - start;
    update = {b, graph::takeInPlace(b, update, axis, positions)};
    Tensor isInside = spread((positions >= 0) & (positions < size), x, axis);
    isUpdated = isUpdated ? isUpdated & isInside : isInside;
  }
  return isUpdated ? select(isUpdated, update, x) : update;
}

Value flatten(TensorBuilder &b, Operation *op) {
  if (auto gather = dyn_cast<GatherOp>(op); gather && !graph::Take::of(gather))
    return graph::flattenGather(b, gather);
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return graph::flattenScatter(b, scatter);
  if (auto slice = dyn_cast<DynamicSliceOp>(op))
    return takeSlice(b, slice);
  auto update = dyn_cast<DynamicUpdateSliceOp>(op);
  return update ? selectUpdate(b, update) : Value();
}

} // namespace

LogicalResult flattenLookups(ModuleOp module) {
  module.walk([](Operation *op) {
    if (op->getNumResults() != 1 || !graph::rank::hasElements(op))
      return;
    OpBuilder builder(op);
    TensorBuilder b(builder, op->getLoc());
    if (Value flat = flatten(b, op)) {
      op->getResult(0).replaceAllUsesWith(flat);
      op->erase();
    }
  });
  return success();
}

} // namespace faltung::onnx
