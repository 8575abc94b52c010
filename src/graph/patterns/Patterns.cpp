#include "graph/patterns/Patterns.h"

#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::patterns {

static std::optional<std::vector<Number>> numbersIn(DenseElementsAttr elements) {
  std::vector<Number> numbers;
  Type element = elements.getElementType();
  if (isa<FloatType>(element))
    for (const APFloat &number : elements.getValues<APFloat>())
      numbers.push_back(number.convertToDouble());
  else if (isa<IntegerType>(element))
    for (const APInt &number : elements.getValues<APInt>())
      numbers.push_back(kindOf(element) == ElementKind::Signed ? Number(number.getSExtValue())
                                                               : Number(number.getZExtValue()));
  else
    return std::nullopt;
  return numbers;
}

/// The operand of a reshape, or of a broadcast that only adds axes of size 1. Null for other ops.
static Value beforeReshape(Value x) {
  Operation *op = x ? x.getDefiningOp() : nullptr;
  auto broadcast = dyn_cast_or_null<BroadcastInDimOp>(op);
  bool addsAxes = broadcast && llvm::is_sorted(broadcast.getBroadcastDimensions()) &&
                  productOf(shapeOf(broadcast.getOperand())) == productOf(shapeOf(x));
  return addsAxes || isa_and_nonnull<ReshapeOp>(op) ? op->getOperand(0) : Value();
}

Value bare(Value x) {
  while (Value earlier = beforeReshape(x))
    x = earlier;
  return x;
}

bool isUsedOnce(Value x) {
  Value earlier = beforeReshape(x);
  return x.hasOneUse() && (!earlier || isUsedOnce(earlier));
}

std::optional<std::vector<Number>> numbersOf(Value x) {
  auto constant = producerOf<ConstantOp>(x);
  auto elements = constant ? dyn_cast<DenseElementsAttr>(constant.getValue()) : nullptr;
  return elements ? numbersIn(elements) : std::nullopt;
}

std::optional<Number> scalarOf(Value x) {
  // A front end may give a number in a wider or a narrower type.
  if (Value source = x ? operandOf<ConvertOp>(Spread::of(x).source) : Value()) {
    std::optional<Number> number = scalarOf(source);
    Type element = tensorTypeOf(x).getElementType();
    bool isExact = number && (element.isF64() || element.isF32()) && float(*number) == *number;
    return isExact ? number : std::nullopt;
  }
  DenseElementsAttr splat = x ? splatOf(x) : nullptr;
  std::optional<std::vector<Number>> numbers = splat ? numbersIn(splat) : std::nullopt;
  return numbers ? std::optional(numbers->front()) : std::nullopt;
}

bool isScalar(Value x, double number) {
  std::optional<Number> value = scalarOf(x);
  return value && (*value == number ||
                   (tensorTypeOf(x).getElementType().isF32() && *value == float(number)));
}

Runs runsOf(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  Runs runs;
  for (auto [axis, size] : llvm::enumerate(shape))
    runs.add(size, llvm::is_contained(axes, int64_t(axis)));
  return runs;
}

Spread Spread::of(Value x) {
  auto op = producerOf<BroadcastInDimOp>(x);
  if (!op || !llvm::is_sorted(op.getBroadcastDimensions()))
    return {bare(x), runsOf(shapeOf(x), {})};
  Shape kept;
  for (auto [axis, size] : llvm::zip_equal(op.getBroadcastDimensions(), shapeOf(op.getOperand())))
    if (size != 1)
      kept.push_back(axis);
  return {bare(op.getOperand()), runsOf(shapeOf(op), otherAxes(op, kept))};
}

bool isIdentity(Value init, conv::Combiner combiner) {
  Type element = tensorTypeOf(init).getElementType();
  std::optional<Number> start = scalarOf(init);
  return start && *start == (combiner == conv::Combiner::Sum   ? 0
                             : combiner == conv::Combiner::Max ? lowestOf(element)
                                                               : highestOf(element));
}

std::optional<Reduction> Reduction::of(Value x, conv::Combiner combiner) {
  auto op = producerOf<ReduceOp>(x);
  if (!op || conv::combinerOf(op.getBody()) != combiner ||
      !isIdentity(op.getInitValues().front(), combiner))
    return std::nullopt;
  Value input = op.getInputs().front();
  if (tensorTypeOf(input).getElementType() != tensorTypeOf(x).getElementType())
    return std::nullopt;
  return Reduction{bare(input), runsOf(shapeOf(input), op.getDimensions()), op};
}

std::optional<Reduction> Reduction::meanOf(Value x) {
  std::optional<Reduction> sum = of(operandOf<DivOp>(x), conv::Combiner::Sum);
  if (!sum || !isa<FloatType>(tensorTypeOf(x).getElementType()))
    return std::nullopt;
  int64_t count = productOf(shapeOf(sum->input)) / productOf(shapeOf(x));
  return isScalar(operandOf<DivOp>(x, 1), double(count)) ? sum : std::nullopt;
}

} // namespace faltung::graph::patterns
