// A depth-to-space along time reorders the channels that the layer before it gives. Reordering that
// layer's weights costs nothing at run time.
#include "graph/rank/View.h"
#include "stablehlo/Convolution.h"
#include "stablehlo/Ops.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

/// The one axis of a broadcast's operand that is not 1 long must become the channels.
bool isBias(BroadcastInDimOp op) {
  return llvm::all_of(llvm::zip_equal(op.getBroadcastDimensions(), shapeOf(op.getOperand())),
                      [](auto pair) { return std::get<0>(pair) == 1 || std::get<1>(pair) == 1; });
}

bool canReorder(Value x) {
  Operation *op = x.getDefiningOp();
  if (auto convolution = dyn_cast_or_null<ConvolutionOp>(op)) {
    Convolution layer = Convolution::of(convolution);
    return layer.output.feature == 1 && layer.featureGroups == 1 && layer.batchGroups == 1;
  }
  if (auto broadcast = dyn_cast_or_null<BroadcastInDimOp>(op))
    return isBias(broadcast);
  if (auto pad = dyn_cast_or_null<PadOp>(op))
    return pad.getEdgePaddingLow()[1] == 0 && pad.getEdgePaddingHigh()[1] == 0 &&
           pad.getInteriorPadding()[1] == 0 && pad.getOperand().hasOneUse() &&
           canReorder(pad.getOperand());
  return isa_and_nonnull<AddOp, MulOp, ConvertOp>(op) &&
         llvm::all_of(op->getOperands(), [](Value y) { return y.hasOneUse() && canReorder(y); });
}

Value reorderAxis(Mover &mover, Value x, int64_t axis, const Layout &channels) {
  Sizes shape = shapeOf(x);
  int64_t inner = productOf(shape.drop_front(axis + 1));
  Layout order{{productOf(shape.take_front(axis)), inner * shape[axis]}};
  for (const Factor &factor : channels)
    order.push_back({factor.size, factor.stride * inner});
  order.push_back({inner, 1});
  return mover.b.reshape(permute(mover, x, order), shape);
}

Value reorder(Mover &mover, Value x, const Layout &channels) {
  Operation *op = x.getDefiningOp();
  SmallVector<Value> operands(op->getOperands());
  if (auto convolution = dyn_cast<ConvolutionOp>(op)) {
    int64_t axis = Convolution::of(convolution).filter.outputFeature;
    operands[1] = reorderAxis(mover, operands[1], axis, channels);
  } else if (isa<BroadcastInDimOp>(op)) {
    if (Sizes shape = shapeOf(operands[0]); productOf(shape) > 1)
      operands[0] =
          reorderAxis(mover, operands[0], llvm::max_element(shape) - shape.begin(), channels);
  } else {
    for (Value &operand :
         MutableArrayRef(operands).take_front(isa<PadOp>(op) ? 1 : operands.size()))
      operand = reorder(mover, operand, channels);
  }
  Operation *copy = mover.b.builder.clone(*op);
  copy->setOperands(operands);
  return copy->getResult(0);
}

} // namespace

Value reorderChannels(Mover &mover, Value x, const Layout &order) {
  return x.use_empty() && canReorder(x) ? reorder(mover, x, order) : Value();
}

} // namespace faltung::graph::rank
