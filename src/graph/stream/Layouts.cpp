#include "graph/stream/Layouts.h"

#include "graph/axes/Passage.h"
#include "stablehlo/Convolution.h"
#include "stablehlo/building/Arrays.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {

Form::Form(Shape dimensions, Axis axis)
    : order(std::move(dimensions)), place(llvm::find(order, axis.dimension) - order.begin()),
      runs(axis.runs) {}

RankedTensorType Form::typeOf(Value tensor, int64_t rows) const {
  Shape shape(applyPermutation(shapeOf(tensor), order));
  shape[place] = rows;
  if (runs > 1)
    shape.insert(shape.begin() + place, runs);
  return tensorTypeOf(tensor).clone(shape);
}

int64_t Form::countStretches(Value tensor) const {
  return runs * productOf(ArrayRef(applyPermutation(shapeOf(tensor), order)).take_front(place));
}

Tensor Form::keep(TensorBuilder &b, Value tensor) const {
  Tensor kept = b.transpose(tensor, order);
  return runs == 1 ? kept : b.reshapeAxes(kept, place, 1, {runs, kept.size(place) / runs});
}

Tensor Form::restore(TensorBuilder &b, Value kept) const {
  if (runs > 1)
    kept = b.reshapeAxes(kept, place, 2, {runs * shapeOf(kept)[place + 1]});
  return b.transpose(kept, invertPermutationVector(order));
}

Layouts::Layouts(func::FuncOp entry) {
  auto findChannels = [&](Operation &op) -> std::optional<int64_t> {
    if (auto conv = dyn_cast<ConvolutionOp>(op))
      return Convolution::of(conv).output.feature;
    if (isa<DotGeneralOp, DotOp>(op))
      return std::ssize(shapeOf(op.getResult(0))) - 1;
    for (OpOperand &operand : op.getOpOperands())
      if (auto known = channels.find(operand.get()); known != channels.end())
        if (std::optional<Passage> passage = followAxis(operand, {known->second}))
          return passage->axis.dimension;
    return std::nullopt;
  };
  for (Operation &op : entry.front())
    if (std::optional<int64_t> dimension = findChannels(op); dimension >= 0)
      for (Value result : op.getResults())
        channels[result] = *dimension;
}

Form Layouts::channelsLast(Value tensor, Axis axis) const {
  auto known = channels.find(tensor);
  if (known == channels.end())
    return asItIs(tensor, axis);
  Shape order = otherAxes(tensor, known->second);
  order.push_back(known->second);
  return {order, axis};
}

Form Layouts::asItIs(Value tensor, Axis axis) { return {otherAxes(tensor, {}), axis}; }

} // namespace faltung::graph
