// Norms and attention.
#include "targets/ttnn/ir/Expect.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung::ttnn {

template <typename Op>
static LogicalResult verifyNorm(Op op, size_t mostFactors) {
  ArrayRef<int64_t> shape = shapeOf(op.getInput());
  if (shape.size() != 4)
    return op.emitOpError("the input must have rank 4");
  if (op.getFactors().size() > mostFactors)
    return op.emitOpError() << "takes at most " << mostFactors << " factors";
  for (Value factor : op.getFactors())
    if (failed(expectShape(op, "a factor", factor, factorShapeOf(op))))
      return failure();
  return expectResult(op, shape);
}

Shape factorShapeOf(Operation *norm) {
  int64_t channels = shapeOf(norm->getOperand(0)).back();
  return isa<GroupNormOp>(norm) ? Shape{1, 1, channels / tileSize, tileSize} : Shape{1, channels};
}

LogicalResult LayerNormOp::verify() { return verifyNorm(*this, 2); }
LogicalResult RmsNormOp::verify() { return verifyNorm(*this, 1); }

LogicalResult GroupNormOp::verify() {
  if (failed(verifyNorm(*this, 2)) || failed(expectList(*this, "core_grid", getCoreGrid(), 2, 1)))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(getInput());
  if (shape[1] != 1 || productOf(shape) == 0)
    return emitOpError("the input must be [N, 1, H * W, C]");
  auto groups = static_cast<int64_t>(getNumGroups());
  GroupNormPlan plan{getCoreGrid()[0], getCoreGrid()[1], int64_t(getNumOutBlocks())};
  return expectFit(
      *this, [&](const Chip &chip) { return findObstacle(shape, groups, plan, chip); },
      [&](const Chip &) { return coreBytes(shape, groups, widthOf(getInput()), plan); });
}

LogicalResult AttentionOp::verify() {
  Shape shape(shapeOf(getQuery()));
  if (shape.size() != 4 || shapeOf(getKey()).size() != 4)
    return emitOpError("the operands must be [N, heads, positions, features]");
  auto chunk = static_cast<int64_t>(getChunkSize());
  if (shape[3] % tileSize != 0 || chunk < 1 || chunk % tileSize != 0)
    return emitOpError("the features and the chunk must fill whole tiles");
  if (Value mask = getAttnMask()) {
    if (getIsCausal())
      return emitOpError("is either causal or has a mask");
    int64_t heads = shapeOf(mask).size() == 4 && shapeOf(mask)[1] == 1 ? 1 : shape[1];
    if (failed(expectShape(*this, "the mask", mask, {1, heads, shape[2], shapeOf(getKey())[2]})))
      return failure();
  }
  if (!getIsCausal())
    shape[2] = shapeOf(getKey())[2];
  return success(succeeded(expectShape(*this, "the key", getKey(), shape)) &&
                 succeeded(expectShape(*this, "the value", getValue(), shape)) &&
                 succeeded(expectLike(*this, getQuery())) &&
                 succeeded(expectFit(*this, nullptr, [&](const Chip &) {
                   return attentionCoreBytes(shape[3], chunk);
                 })));
}

} // namespace faltung::ttnn
