#include "graph/InlineCalls.h"
#include "graph/WeightAnalysis.h"
#include "graph/patterns/Patterns.h"
#include "stablehlo/Convolution.h"
#include "stablehlo/building/Arrays.h"
#include "targets/onnx/Preparation.h"

using namespace mlir;
using namespace faltung::stablehlo;
using namespace faltung::graph::patterns;

namespace faltung::onnx {
namespace {

/// One number for each channel, if `x` is the same along all other axes. Otherwise null.
Tensor vectorOf(TensorBuilder &b, Value x, int64_t axis) {
  int64_t channels = shapeOf(x)[axis];
  if (DenseElementsAttr scalar = splatOf(x))
    return b.broadcast(b.constant(scalar), channels, {});
  Spread spread = Spread::of(x);
  return spread.runs == runsOf(shapeOf(x), otherAxes(x, axis)) ? b.reshape(spread.source, channels)
                                                               : Tensor();
}

void fold(ConvolutionOp op, const graph::WeightAnalysis &weights) {
  Convolution layer = Convolution::of(op);
  Type element = tensorTypeOf(op).getElementType();
  if (!hasStaticShapes(op) || !weights.isWeight(op.getRhs()) || weights.isWeight(op) ||
      !(element.isF32() || element.isF64()) ||
      tensorTypeOf(op.getRhs()).getElementType() != element)
    return;
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  Tensor filter(b, op.getRhs()), bias;
  Value last = op;
  while (last.hasOneUse()) {
    OpOperand &use = *last.use_begin();
    Operation *user = use.getOwner();
    bool isFirst = use.getOperandNumber() == 0;
    if (user->getBlock() != op->getBlock() ||
        !(isa<AddOp, MulOp>(user) || (isa<SubtractOp, DivOp>(user) && isFirst)))
      break;
    builder.setInsertionPoint(user);
    Value other = user->getOperand(isFirst ? 1 : 0);
    Tensor vector = weights.isWeight(other) ? vectorOf(b, other, layer.output.feature) : Tensor();
    // A mask of infinities must not meet the zeros of the padding.
    if (!vector || !std::isfinite(scalarOf(other).value_or(1)) || scalarOf(other) == 0)
      break;
    StringRef name = user->getName().stripDialect();
    if (isa<MulOp, DivOp>(user))
      filter = b.elementwise(name, {filter, spread(vector, filter, layer.filter.outputFeature)});
    if (bias)
      bias = b.elementwise(name, {bias, vector});
    else if (isa<AddOp, SubtractOp>(user))
      bias = isa<AddOp>(user) ? vector : -vector;
    last = user->getResult(0);
  }
  if (last == op)
    return;
  builder.setInsertionPointAfterValue(last);
  Tensor result(b, layer.create(b, op.getLhs(), filter, element));
  last.replaceAllUsesWith(bias ? result + spread(bias, result, layer.output.feature) : result);
}

} // namespace

LogicalResult foldIntoFilters(ModuleOp module) {
  graph::WeightAnalysis weights(module);
  SmallVector<ConvolutionOp> layers;
  module.walk([&](ConvolutionOp op) { layers.push_back(op); });
  for (ConvolutionOp op : layers)
    fold(op, weights);
  graph::eraseDeadOps(module);
  return success();
}

} // namespace faltung::onnx
