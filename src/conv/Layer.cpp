#include "conv/Layer.h"

#include "stablehlo/building/Formulas.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {

Layer Layer::of(ConvolutionOp op) {
  return {Convolution::of(op), op.getLhs(), op.getRhs(), getElementTypeOrSelf(op.getType())};
}

int64_t Layer::inputSize(int64_t axis) const { return shapeOf(lhs)[input.spatial[axis]]; }

int64_t Layer::windowSize(int64_t axis) const { return shapeOf(rhs)[filter.spatial[axis]]; }

int64_t Layer::outputSize(int64_t axis) const {
  WindowAxis sliding = window[axis];
  sliding.size = windowSize(axis);
  return sliding.outputSize(inputSize(axis));
}

Shape Layer::resultShape() const {
  Shape shape(spatialRank() + 2);
  shape[output.batch] = shapeOf(lhs)[input.batch] / batchGroups;
  shape[output.feature] = shapeOf(rhs)[filter.outputFeature];
  for (int64_t axis : llvm::seq(spatialRank()))
    shape[output.spatial[axis]] = outputSize(axis);
  return shape;
}

bool Layer::isEmpty() const {
  return llvm::is_contained(shapeOf(lhs), 0) || llvm::is_contained(shapeOf(rhs), 0) ||
         llvm::is_contained(resultShape(), 0);
}

bool Layer::isPointwise() const {
  return llvm::all_of(llvm::seq(spatialRank()), [&](int64_t axis) {
    return windowSize(axis) == 1 && window[axis].inputDilation == 1;
  });
}

Type Layer::partialSumType() const { return widened(elementType); }

void Layer::fitInput(TensorBuilder &b, int64_t axis, int64_t length) {
  int64_t low = std::exchange(window[axis].padLow, 0);
  lhs = b.padAxis(lhs, input.spatial[axis], low, length - low - inputSize(axis));
  window[axis].padHigh = 0;
}

Layer Layer::withoutOuterAxis() const {
  Layer inner = *this;
  inner.window.erase(inner.window.begin());
  inner.input = inner.output = ActivationLayout::channelsLast(inner.spatialRank());
  inner.filter = FilterLayout::channelsLast(inner.spatialRank());
  return inner;
}

Value Layer::emit(TensorBuilder &b) const {
  if (isEmpty())
    return b.zeros(resultShape(), elementType);
  return create(b, lhs, rhs, elementType);
}

Value emitInLayouts(TensorBuilder &b, const Layer &layer, const Layouts &layouts,
                    function_ref<Value(Layer)> emit) {
  Layer moved = layer;
  moved.input = layouts.input.value_or(layer.input);
  moved.filter = layouts.filter.value_or(layer.filter);
  moved.output = layouts.output.value_or(layer.output);
  moved.lhs = b.transpose(layer.lhs, permutationBetween(layer.input, moved.input));
  moved.rhs = b.transpose(layer.rhs, permutationBetween(layer.filter, moved.filter));
  return b.transpose(emit(moved), permutationBetween(moved.output, layer.output));
}

} // namespace faltung::conv
