// The calls of the library that the preparation has put among the model's ops.
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

template <typename Op>
Value keepCall(Converter &c, Op op) {
  Operation *copy = c.builder.clone(*op);
  copy->setOperands(llvm::map_to_vector(op->getOperands(), [&](Value x) { return c[x]; }));
  return copy->getResult(0);
}

/// It takes the tensor in the shape in which that was computed.
Value lowerGuard(Converter &c, GuardOp op) {
  Value x = c[op.getInput()];
  if (auto reshape = x.getDefiningOp<ReshapeOp>())
    x = reshape.getInput();
  return c.reshape(c.create<GuardOp>(shapeOf(x), getElementTypeOrSelf(x), x,
                                     c.reshape(c[op.getHasWrapped()], {1}), op.getSubject()),
                   shapeOf(op));
}

template <typename... Ops>
void addKeptCalls(Lowerings &lowerings) {
  (lowerings.add(keepCall<Ops>), ...);
}

} // namespace

void addCallLowerings(Lowerings &lowerings) {
  addKeptCalls<ArgmaxOp, ArgsortOp, TakeAlongOp, LayerNormOp, RmsNormOp, GroupNormOp, AttentionOp,
               UpsampleOp>(lowerings);
  lowerings.add(lowerGuard);
}

} // namespace faltung::ttnn
