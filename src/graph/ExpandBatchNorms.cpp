#include "graph/Expand.h"

#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/NumericalOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace faltung::graph {
namespace {

using namespace stablehlo;

/// Helps with the formulas of a batch norm. A *feature vector* has one element for each feature.
struct BatchNorm {
  template <typename Op>
  BatchNorm(TensorBuilder &b, Op op)
      : x(widen(Tensor(b, op.getOperand()))), featureAxis(op.getFeatureIndex()),
        axes(otherAxes(x, featureAxis)), epsilon(op.getEpsilon().convertToDouble()) {}

  Tensor read(Value operand) const { return widen(Tensor(x.builder(), operand)); }
  Tensor spread(Tensor features) const { return stablehlo::spread(features, x, featureAxis); }
  Tensor inverseDeviation(Tensor variance) const { return rsqrt(variance + epsilon); }

  Tensor x;
  int64_t featureAxis;
  /// The axes that statistics are taken over.
  Shape axes;
  double epsilon;
};

SmallVector<Tensor> resultsOf(BatchNormInferenceOp op, const BatchNorm &norm) {
  Tensor factor = norm.inverseDeviation(norm.read(op.getVariance()));
  factor = factor * norm.read(op.getScale());
  Tensor centered = norm.x - norm.spread(norm.read(op.getMean()));
  Tensor scaled = centered * norm.spread(factor);
  return {scaled + norm.spread(norm.read(op.getOffset()))};
}

SmallVector<Tensor> resultsOf(BatchNormTrainingOp op, const BatchNorm &norm) {
  Tensor average = mean(norm.x, norm.axes);
  Tensor centered = norm.x - norm.spread(average);
  Tensor variance = mean(centered * centered, norm.axes);
  Tensor factor = norm.inverseDeviation(variance);
  Tensor scaled = centered * norm.spread(factor * norm.read(op.getScale()));
  return {scaled + norm.spread(norm.read(op.getOffset())), average, variance};
}

SmallVector<Tensor> resultsOf(BatchNormGradOp op, const BatchNorm &norm) {
  Tensor inverse = norm.inverseDeviation(norm.read(op.getVariance()));
  Tensor centered = norm.x - norm.spread(norm.read(op.getMean()));
  Tensor normalized = centered * norm.spread(inverse);
  Tensor gradient = norm.read(op.getGradOutput());
  Tensor ofOffset = sum(gradient, norm.axes);
  Tensor ofScale = sum(gradient * normalized, norm.axes);
  int64_t count = countAlong(norm.x, norm.axes);
  Tensor unexplained = gradient - norm.spread(ofOffset / count);
  unexplained = unexplained - normalized * norm.spread(ofScale / count);
  return {unexplained * norm.spread(inverse * norm.read(op.getScale())), ofScale, ofOffset};
}

template <typename Op>
void expandNorm(Op op) {
  if (!hasStaticShapes(op) || !isa<FloatType>(getElementTypeOrSelf(op.getOperand())))
    return;
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  for (auto [old, result] : llvm::zip_equal(op->getResults(), resultsOf(op, BatchNorm(b, op))))
    old.replaceAllUsesWith(convert(result, getElementTypeOrSelf(old)));
  op.erase();
}

} // namespace

LogicalResult expandBatchNorms(ModuleOp module) {
  module.walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<BatchNormInferenceOp, BatchNormTrainingOp, BatchNormGradOp>(
            [](auto norm) { expandNorm(norm); });
  });
  return success();
}

} // namespace faltung::graph
