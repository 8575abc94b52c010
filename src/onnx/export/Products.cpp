// Convolutions and matrix products, with their biases.
#include "onnx/export/Converter.h"
#include "stablehlo/Convolution.h"
#include "stablehlo/building/Arrays.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

/// From [out, in / groups, taps...] to ConvTranspose's [in, out / groups, reversed taps...].
Value transposedFilter(TensorBuilder &b, Tensor filter, int64_t groups) {
  Shape shape(filter.shape());
  int64_t outputs = shape[0] / groups, inputs = shape[1];
  filter = b.reshape(filter, {groups, outputs, inputs, productOf(Sizes(shape).drop_front(2))});
  shape[0] = groups * inputs;
  shape[1] = outputs;
  return b.reshape(b.reverse(b.transpose(filter, {0, 2, 1, 3}), 3), shape);
}

Shape listOf(const Window &window, int64_t WindowAxis::*member) {
  return llvm::map_to_vector<6>(window, [&](const WindowAxis &axis) { return axis.*member; });
}

/// ConvTranspose crops the whole of what the taps reach, and can add less than a stride at the end.
/// Any more zeros are a Pad.
Edge *emitTransposed(Converter &c, const Window &window, Edges inputs, Shape shape,
                     Attributes attributes) {
  size_t rank = window.size();
  Shape whole = shape, crops(2 * rank), extras(rank), pads(2 * shape.size(), 0);
  for (auto [i, axis] : llvm::enumerate(window)) {
    int64_t before = axis.padLow - (axis.span() - 1), after = axis.padHigh - (axis.span() - 1);
    crops[i] = std::max<int64_t>(-before, 0);
    crops[rank + i] = std::max<int64_t>(-after, 0);
    extras[i] = std::clamp<int64_t>(after, 0, axis.inputDilation - 1);
    shape[i + 2] -= pads[i + 2] = before + crops[i];
    shape[i + 2] -= pads[shape.size() + i + 2] = after + crops[rank + i] - extras[i];
  }
  attributes.insert(attributes.end(), {{"strides", listOf(window, &WindowAxis::inputDilation)},
                                       {"pads", crops},
                                       {"output_padding", extras}});
  if (*llvm::min_element(shape) < 1)
    return c.expand(c.full(0, inputs[0]->element), whole);
  Edge *y = c.emit("ConvTranspose", std::move(inputs), shape, std::move(attributes));
  return shape == whole ? y : c.emit("Pad", {y, c.integers(pads)}, whole);
}

/// The type that a product is taken in: that of its result, unless an operand's is wider.
Type sumTypeOf(Operation *op) {
  Type type = elementOf(op->getResult(0));
  for (Value operand : op->getOperands())
    if (Type own = elementOf(operand);
        own != type && isa<FloatType>(own) && bitWidthOf(own) >= bitWidthOf(type))
      type = widened(own);
  return carrierOf(type);
}

Edge *writeConvolution(Converter &c, ConvolutionOp op) {
  Convolution layer = Convolution::of(op);
  Type type = sumTypeOf(op);
  if (!isa<FloatType>(type))
    c.refuse("ONNX's Conv takes only floats; convert the operands, or choose the profile matmul");
  Attributes attributes{{"kernel_shape", listOf(layer.window, &WindowAxis::size)},
                        {"dilations", listOf(layer.window, &WindowAxis::windowDilation)},
                        {"group", layer.featureGroups}};
  bool isTransposed =
      llvm::any_of(layer.window, [](const WindowAxis &axis) { return axis.inputDilation != 1; });
  Value filter = isTransposed ? transposedFilter(c.b, {c.b, op.getRhs()}, layer.featureGroups)
                              : Value(op.getRhs());
  Edges inputs{c.cast(c[op.getLhs()], type), c.cast(c[filter], type)};
  if (isTransposed)
    return c.cast(emitTransposed(c, layer.window, inputs, Shape(shapeOf(op)), attributes),
                  elementOf(op));
  Shape pads = listOf(layer.window, &WindowAxis::padLow);
  pads.append(listOf(layer.window, &WindowAxis::padHigh));
  attributes.insert(attributes.end(),
                    {{"strides", listOf(layer.window, &WindowAxis::stride)}, {"pads", pads}});
  return c.cast(c.emit("Conv", inputs, shapeOf(op), attributes), elementOf(op));
}

Shape sizesAlong(Value x, Sizes axes) {
  return llvm::map_to_vector<6>(axes, [&](int64_t axis) { return shapeOf(x)[axis]; });
}

Edge *writeMatrixProduct(Converter &c, Operation *op, const ProductAxes &axes) {
  Value left = op->getOperand(0), right = op->getOperand(1);
  Type type = sumTypeOf(op), element = elementOf(op->getResult(0));
  if (isa<FloatType>(type) && !isa<FloatType>(element))
    c.refuse("floats cannot be summed as " + describe(element));
  Shape leftFree = otherAxes(left, axes.leftBatch, axes.leftSummed);
  Shape rightFree = otherAxes(right, axes.rightBatch, axes.rightSummed);
  Shape batch = sizesAlong(left, axes.leftBatch);
  if (batch.size() > 2)
    batch = {productOf(batch)};
  auto asMatrices = [&](Value x, Sizes outer, Sizes rows, Sizes columns) {
    Shape order(outer), shape = batch;
    llvm::append_range(order, llvm::concat<const int64_t>(rows, columns));
    shape.append({productOf(sizesAlong(x, rows)), productOf(sizesAlong(x, columns))});
    return c.cast(c.reshape(c[c.b.transpose(x, order)], shape), type);
  };
  Edge *x = asMatrices(left, axes.leftBatch, leftFree, axes.leftSummed);
  Edge *y = asMatrices(right, axes.rightBatch, axes.rightSummed, rightFree);
  Shape shape = x->shape;
  shape.back() = y->shape.back();
  return c.cast(c.emit("MatMul", {x, y}, shape), element);
}

} // namespace

Edge *writeProduct(Converter &c, Operation *op) {
  if (auto convolution = dyn_cast<ConvolutionOp>(op))
    return writeConvolution(c, convolution);
  if (auto dot = dyn_cast<DotOp>(op))
    return writeMatrixProduct(
        c, op, {.leftSummed = {std::ssize(shapeOf(dot.getLhs())) - 1}, .rightSummed = {0}});
  auto product = dyn_cast<DotGeneralOp>(op);
  if (!product)
    return nullptr;
  DotDimensionNumbersAttr axes = product.getDotDimensionNumbers();
  return writeMatrixProduct(c, op,
                            {axes.getLhsContractingDimensions(), axes.getRhsContractingDimensions(),
                             axes.getLhsBatchingDimensions(), axes.getRhsBatchingDimensions()});
}

Edge *writeBias(Converter &c, Operation *op) {
  if (!isa<AddOp>(op) || !isa<FloatType>(elementOf(op->getResult(0))))
    return nullptr;
  for (unsigned first : {0, 1}) {
    Value sums = op->getOperand(first);
    Spread bias = Spread::of(op->getOperand(1 - first));
    Edge *y = c.any(sums);
    bool isMatrix = y->madeBy("MatMul") && y->rank() == 2;
    if (!(isMatrix || y->madeBy("Conv") || y->madeBy("ConvTranspose")) ||
        y->producer->inputs.size() != 2 || !isUsedOnce(sums) || !c.isKnown(bias.source) ||
        bias.runs !=
            runsOf({y->shape[0], y->shape[1], productOf(Sizes(y->shape).drop_front(2))}, {0, 2}))
      continue;
    Edges inputs = y->producer->inputs;
    inputs.push_back(c.reshape(c[bias.source], y->shape[1]));
    return c.emit(isMatrix ? "Gemm" : y->producer->op, inputs, y->shape, y->producer->attributes);
  }
  return nullptr;
}

} // namespace faltung::onnx::writing
