#include "onnx/export/Converter.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

/// Whether a known value in f32 holds only numbers of f16.
bool comesFromHalves(Value x) {
  if (std::optional<Number> number = scalarOf(x)) {
    APFloat half(static_cast<double>(*number));
    bool isInexact = false;
    half.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &isInexact);
    return !isInexact;
  }
  Operation *op = x.getDefiningOp();
  if (isa_and_nonnull<ConvertOp>(op))
    return elementOf(op->getOperand(0)).isF16();
  return isa_and_nonnull<ReshapeOp, TransposeOp, ReverseOp, SliceOp, BroadcastInDimOp>(op) &&
         comesFromHalves(op->getOperand(0));
}

/// The f16 tensor that `x` was widened from, or null.
Edge *halvesOf(Converter &c, Edge *x) {
  if (x->known)
    return comesFromHalves(x->known) ? c.cast(x, c.b.builder.getF16Type()) : nullptr;
  if (Node *reshaped = x->madeBy("Reshape")) {
    Edge *source = halvesOf(c, reshaped->inputs[0]);
    return source ? c.reshape(source, x->shape) : nullptr;
  }
  Node *widened = x->madeBy("Cast");
  return widened && widened->inputs[0]->element.isF16() ? widened->inputs[0] : nullptr;
}

/// One node in f32 between a widening and a rounding is that node in f16.
Edge *writeInHalves(Converter &c, Value wide) {
  Node *node = c.any(wide)->producer;
  // The others may keep sums or squares in their own type.
  constexpr StringLiteral ops[] = {"Add",  "Clip",      "Conv",    "ConvTranspose", "Div",
                                   "Gemm", "LeakyRelu", "MatMul",  "Max",           "Min",
                                   "Mul",  "Relu",      "Sigmoid", "Sub",           "Tanh"};
  if (!node || !isUsedOnce(wide) || !llvm::is_contained(ops, node->op))
    return nullptr;
  Edges inputs = node->inputs;
  for (Edge *&input : inputs)
    if (input = halvesOf(c, input); !input)
      return nullptr;
  return c.emit(node->op, inputs, node->outputs[0]->shape, node->attributes);
}

/// Cast leaves open what becomes of a NaN, and of a number that is out of range.
Edge *saturate(Converter &c, Edge *x, Type element) {
  x = c.cast(x, widened(x->element));
  Edge *isHigh = c.apply("GreaterOrEqual", {x, highestOf(element) + 1});
  Edge *safe = c.apply("Where", {c.apply("Or", {isHigh, c.apply("IsNaN", {x})}), 0,
                                 c.apply("Max", {x, lowestOf(element)})});
  Edge *whole = c.widen(c.cast(safe, element));
  return c.cast(c.apply("Where", {isHigh, c.widen(c.full(highestOf(element), element)), whole}),
                element);
}

} // namespace

Edge *writeConversion(Converter &c, Operation *op) {
  if (!isa<ConvertOp, BitcastConvertOp>(op))
    return nullptr;
  Value x = op->getOperand(0);
  Type from = elementOf(x), to = elementOf(op->getResult(0));
  if (isa<BitcastConvertOp>(op) && from != to &&
      !(from.isInteger() && to.isInteger() && bitWidthOf(from) == bitWidthOf(to)))
    c.refuse("ONNX cannot read the bits of " + describe(from) + " as " + describe(to));
  if (from.isF32() && to.isF16())
    if (Edge *narrow = writeInHalves(c, x))
      return narrow;
  if (isa<FloatType>(from) && to.isInteger() && !to.isInteger(1))
    return saturate(c, c.any(x), to);
  return c.cast(c.any(x), to);
}

} // namespace faltung::onnx::writing
