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

bool tryToFuseBias(ElementwiseOp add, Value x, Value bias) {
  Operation *product = soleProducer<ReshapeOp>(x);
  if (!isa_and_nonnull<LinearOp, Conv2dOp, ConvTranspose2dOp, Conv3dOp>(product) ||
      product->getNumOperands() != 2 || product->getBlock() != add->getBlock() ||
      (isa<LinearOp>(product) && shapeOf(product->getOperand(1)).size() != 2) ||
      shapeOf(x) != shapeOf(add))
    return false;
  int64_t channels = shapeOf(product->getResult(0)).back();
  bool isOneRow = productOf(shapeOf(x)) == channels;
  if (productOf(shapeOf(bias)) != channels || !(isOneRow || shapeOf(bias).back() == channels))
    return false;

  OpBuilder builder(add);
  Builder b(builder, product->getLoc());
  bias = b.reshape(bias, isa<LinearOp, Conv3dOp>(product) ? Shape{1, channels}
                                                          : Shape{1, 1, 1, channels});
  Operation *fused = builder.clone(*product);
  fused->insertOperands(2, bias);
  add.getResult().replaceAllUsesWith(b.reshape(fused->getResult(0), shapeOf(add)));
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
    if (op.getFunction() == "add" && inputs.size() == 2 && !tryToFuseBias(op, inputs[0], inputs[1]))
      tryToFuseBias(op, inputs[1], inputs[0]);
    if (op.getFunction() == "divide" && op.getScalar())
      tryToFuseDivisor(op, op.getScalar()->convertToDouble());
  });
  composeReshapes(module);
  graph::eraseDeadOps(module);
  return success();
}

} // namespace faltung::ttnn
