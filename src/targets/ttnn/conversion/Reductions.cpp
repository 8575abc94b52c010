#include "conv/Pooling.h"
#include "stablehlo/ops/BinaryOps.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using conv::Combiner;

/// On 0 and 1, `and` is the minimum and `or` the maximum.
std::optional<Combiner> combinerOf(stablehlo::ReduceOp op) {
  if (!getElementTypeOrSelf(op.getResult(0)).isInteger(1))
    return conv::combinerOf(op.getBody());
  Operation *step = conv::soleStepOf(op.getBody());
  if (isa_and_nonnull<stablehlo::AndOp, stablehlo::MinOp, stablehlo::MulOp>(step))
    return Combiner::Min;
  if (isa_and_nonnull<stablehlo::OrOp, stablehlo::MaxOp, stablehlo::AddOp>(step))
    return Combiner::Max;
  return std::nullopt;
}

Refusal checkReduce(stablehlo::ReduceOp op) {
  if (!combinerOf(op))
    return "TTNN reduces one tensor, by sum, maximum, minimum, all or any";
  return storedTypeOf(op.getResult(0)).isUnsignedInteger()
             ? "TTNN does not reduce unsigned integers"
             : "";
}

bool isIdentity(Combiner combiner, double value, Type element) {
  if (combiner == Combiner::Sum)
    return value == 0;
  auto [least, most] = element.isInteger(1)      ? std::pair(0.0, 1.0)
                       : isa<FloatType>(element) ? std::pair(-HUGE_VAL, HUGE_VAL)
                                                 : std::pair(double(INT32_MIN), double(INT32_MAX));
  return combiner == Combiner::Max ? value <= least : value >= most;
}

Value lowerReduce(Converter &c, stablehlo::ReduceOp op) {
  static constexpr std::pair<StringLiteral, StringLiteral> functions[] = {
      {"max", "maximum"}, {"min", "minimum"}, {"sum", "add"}};
  Combiner combiner = *combinerOf(op);
  auto [reduction, step] = functions[llvm::to_underlying(combiner)];
  Value input = op.getInputs().front(), init = op.getInitValues().front(), result = op.getResult(0);
  Value start =
      c.reshape(c.typecast(c[init], storedTypeOf(result)), Shape(shapeOf(result).size(), 1));
  if (productOf(shapeOf(input)) == 0)
    return start;

  Value x = c.typecast(c[input], storedTypeOf(result));
  x = c.reshape(c.reduce(reduction, x, op.getDimensions()), shapeOf(result));
  std::optional<double> known = scalarOf(init);
  Type element = getElementTypeOrSelf(result);
  if (!known || !isIdentity(combiner, *known, element))
    x = c.apply(step, {x, start});
  return combiner == Combiner::Sum ? wrapAround(c, x, element) : x;
}

} // namespace

void addReductionLowerings(Lowerings &lowerings) { lowerings.add(lowerReduce, checkReduce); }

} // namespace faltung::ttnn
