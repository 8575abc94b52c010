#include "targets/ttnn/FuseOps.h"

#include "graph/InlineCalls.h"
#include "targets/ttnn/conversion/Builder.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// The op that computes `x` for one user alone, seen through the ops of the kinds `Between`.
template <typename... Between>
Operation *soleProducer(Value x) {
  while (x.hasOneUse() && isa_and_nonnull<Between...>(x.getDefiningOp()))
    x = x.getDefiningOp()->getOperand(0);
  return x.hasOneUse() ? x.getDefiningOp() : nullptr;
}

/// The shape in which `op` takes what `function` does to its result as one more operand, if it
/// does.
std::optional<Shape> nextOperandOf(Operation *op, StringRef function) {
  unsigned count = op->getNumOperands();
  if (isa<LayerNormOp, RmsNormOp, GroupNormOp>(op)) {
    bool takesIt = function == "multiply" ? count == 1 : count == 2 && !isa<RmsNormOp>(op);
    return takesIt ? std::optional(factorShapeOf(op)) : std::nullopt;
  }
  if (function != "add" || !isa<LinearOp, Conv2dOp, ConvTranspose2dOp, Conv3dOp>(op) ||
      count != 2 || (isa<LinearOp>(op) && shapeOf(op->getOperand(1)).size() != 2))
    return std::nullopt;
  int64_t channels = shapeOf(op->getResult(0)).back();
  return isa<LinearOp, Conv3dOp>(op) ? Shape{1, channels} : Shape{1, 1, 1, channels};
}

/// For a bias or a norm's weight, which has a number for each channel.
bool tryToFuseVector(ElementwiseOp op, Value x, Value vector) {
  Operation *layer = soleProducer<ReshapeOp>(x);
  std::optional<Shape> shape = layer ? nextOperandOf(layer, op.getFunction()) : std::nullopt;
  if (!shape || layer->getBlock() != op->getBlock() || shapeOf(x) != shapeOf(op))
    return false;
  int64_t channels = productOf(*shape);
  bool isOneRow = productOf(shapeOf(x)) == channels;
  if (productOf(shapeOf(vector)) != channels || !(isOneRow || shapeOf(vector).back() == channels))
    return false;

  OpBuilder builder(op);
  Builder b(builder, layer->getLoc());
  vector = b.reshape(vector, *shape);
  Operation *fused = builder.clone(*layer);
  fused->insertOperands(fused->getNumOperands(), vector);
  op.getResult().replaceAllUsesWith(b.reshape(fused->getResult(0), shapeOf(op)));
  return true;
}

void tryToFuseDivisor(ElementwiseOp divide, double divisor) {
  auto pool = dyn_cast_or_null<AvgPool2dOp>(
      soleProducer<ReshapeOp, PermuteOp, TypecastOp>(divide.getInputs().front()));
  if (!pool || pool.getDivisorOverride() != 1 || divisor != double(productOf(pool.getKernelSize())))
    return;
  // A conversion to integers in between would not commute with the division.
  for (Value x = divide.getInputs().front(); x != pool; x = x.getDefiningOp()->getOperand(0))
    if (!isa<FloatType>(getElementTypeOrSelf(x)))
      return;
  pool.setDivisorOverride(productOf(pool.getKernelSize()));
  divide.getResult().replaceAllUsesWith(divide.getInputs().front());
}

/// Leaves one reshape where the fusions have put several in a row.
void composeReshapes(ModuleOp module) {
  module.walk([](ReshapeOp op) {
    if (!op.getInput().getDefiningOp<ReshapeOp>())
      return;
    OpBuilder builder(op);
    op.getResult().replaceAllUsesWith(
        Builder(builder, op.getLoc()).reshape(op.getInput(), shapeOf(op)));
  });
}

} // namespace

LogicalResult fuseOps(ModuleOp module) {
  module.walk([](ElementwiseOp op) {
    OperandRange inputs = op.getInputs();
    if (llvm::is_contained({"add", "multiply"}, op.getFunction()) && inputs.size() == 2 &&
        !tryToFuseVector(op, inputs[0], inputs[1]))
      tryToFuseVector(op, inputs[1], inputs[0]);
    if (op.getFunction() == "divide" && op.getScalar())
      tryToFuseDivisor(op, op.getScalar()->convertToDouble());
  });
  composeReshapes(module);
  graph::eraseDeadOps(module);
  return success();
}

} // namespace faltung::ttnn
