// The builder's ops that combine many elements: reductions and products.
#include "stablehlo/TensorBuilder.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

/// Creates a reduction, whose body applies `combiner`.
Tensor combine(TensorBuilder &b, TensorBuilder::Op op, StringRef combiner) {
  if (combiner.empty())
    b.fail("a reduction needs the name of a combiner, such as 'add'");
  Type scalar = b.tensorType({}, tensorTypeOf(op.operands.front()).getElementType());
  auto body = [&](ValueRange pair) { return TensorBuilder::Values{b.elementwise(combiner, pair)}; };
  op.bodyArguments = {scalar, scalar};
  op.bodies = {body};
  return b.create(op);
}

} // namespace

Tensor TensorBuilder::reduce(Value x, Value init, StringRef combiner, Ints axes) {
  return combine(*this,
                 {.name = "stablehlo.reduce",
                  .operands = {x, init},
                  .attributes = {{"dimensions", builder.getDenseI64ArrayAttr(axes)}}},
                 combiner);
}

Tensor TensorBuilder::reduceWindow(Value x, Value init, StringRef combiner,
                                   ArrayRef<WindowAxis> window) {
  auto sizes = llvm::map_to_vector(window, [](const WindowAxis &axis) { return axis.size; });
  return reduceWindow(x, init, combiner, sizes, WindowAttributes::of(builder.getContext(), window));
}

Tensor TensorBuilder::reduceWindow(Value x, Value init, StringRef combiner, Ints sizes,
                                   const WindowAttributes &window) {
  return combine(*this,
                 {.name = "stablehlo.reduce_window",
                  .operands = {x, init},
                  .attributes = {{"window_dimensions", builder.getDenseI64ArrayAttr(sizes)},
                                 {"window_strides", window.strides},
                                 {"padding", window.padding},
                                 {"base_dilations", window.inputDilations},
                                 {"window_dilations", window.windowDilations}}},
                 combiner);
}

Tensor TensorBuilder::dotGeneral(Value left, Value right, const ProductAxes &axes, Type element,
                                 ArrayAttr precision) {
  auto numbers = DotDimensionNumbersAttr::get(builder.getContext(), axes.leftBatch, axes.rightBatch,
                                              axes.leftSummed, axes.rightSummed);
  return create(
      {.name = "stablehlo.dot_general",
       .operands = {left, right},
       .attributes = {{"dot_dimension_numbers", numbers}, {"precision_config", precision}},
       .element = element});
}

ArrayAttr TensorBuilder::highestPrecision() {
  auto highest = PrecisionAttr::get(builder.getContext(), Precision::HIGHEST);
  return builder.getArrayAttr({highest, highest});
}

Tensor TensorBuilder::convolution(Value x, Value filter, ConvDimensionNumbersAttr layouts,
                                  const WindowAttributes &window, int64_t featureGroups,
                                  int64_t batchGroups, Type element, ArrayAttr precision) {
  return create({.name = "stablehlo.convolution",
                 .operands = {x, filter},
                 .attributes = {{"dimension_numbers", layouts},
                                {"window_strides", window.strides},
                                {"padding", window.padding},
                                {"lhs_dilation", window.inputDilations},
                                {"rhs_dilation", window.windowDilations},
                                {"window_reversal", window.reversal},
                                {"feature_group_count", builder.getI64IntegerAttr(featureGroups)},
                                {"batch_group_count", builder.getI64IntegerAttr(batchGroups)},
                                {"precision_config", precision}},
                 .element = element});
}

} // namespace faltung::stablehlo
