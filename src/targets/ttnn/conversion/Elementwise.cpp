#include "stablehlo/ops/BinaryOps.h"
#include "targets/ttnn/conversion/Lowering.h"
#include "targets/ttnn/ir/Functions.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// An op and the library's function for it, which may differ for booleans.
struct Counterpart {
  StringLiteral op, function, onBooleans = "";
};

constexpr Counterpart counterparts[] = {{"chlo.acos", "acos"},
                                        {"chlo.acosh", "acosh"},
                                        {"chlo.asin", "asin"},
                                        {"chlo.asinh", "asinh"},
                                        {"chlo.atan", "atan"},
                                        {"chlo.atanh", "atanh"},
                                        {"chlo.cosh", "cosh"},
                                        {"chlo.erf", "erf"},
                                        {"chlo.erfc", "erfc"},
                                        {"chlo.sinh", "sinh"},
                                        {"chlo.tan", "tan"},
                                        {"stablehlo.abs", "abs"},
                                        {"stablehlo.add", "add", "logical_or"},
                                        {"stablehlo.and", "bitwise_and", "logical_and"},
                                        {"stablehlo.atan2", "atan2"},
                                        {"stablehlo.cbrt", "cbrt"},
                                        {"stablehlo.ceil", "ceil"},
                                        {"stablehlo.cosine", "cos"},
                                        {"stablehlo.divide", "divide"},
                                        {"stablehlo.exponential", "exp"},
                                        {"stablehlo.exponential_minus_one", "expm1"},
                                        {"stablehlo.floor", "floor"},
                                        {"stablehlo.is_finite", "isfinite"},
                                        {"stablehlo.log", "log"},
                                        {"stablehlo.log_plus_one", "log1p"},
                                        {"stablehlo.logistic", "sigmoid"},
                                        {"stablehlo.maximum", "maximum", "logical_or"},
                                        {"stablehlo.minimum", "minimum", "logical_and"},
                                        {"stablehlo.multiply", "multiply", "logical_and"},
                                        {"stablehlo.negate", "neg"},
                                        {"stablehlo.not", "logical_not", "logical_not"},
                                        {"stablehlo.or", "bitwise_or", "logical_or"},
                                        {"stablehlo.power", "pow"},
                                        {"stablehlo.remainder", "fmod"},
                                        {"stablehlo.round_nearest_even", "round"},
                                        {"stablehlo.rsqrt", "rsqrt"},
                                        {"stablehlo.sign", "sign"},
                                        {"stablehlo.sine", "sin"},
                                        {"stablehlo.sqrt", "sqrt"},
                                        {"stablehlo.subtract", "subtract"},
                                        {"stablehlo.tan", "tan"},
                                        {"stablehlo.tanh", "tanh"},
                                        {"stablehlo.xor", "bitwise_xor", "logical_xor"}};

StringRef functionFor(const Counterpart &counterpart, Operation *op) {
  if (isa<stablehlo::RemOp>(op) && storedTypeOf(op->getOperand(0)).isUnsignedInteger())
    return "remainder";
  bool isBoolean = getElementTypeOrSelf(op->getOperand(0)).isInteger(1);
  return isBoolean ? counterpart.onBooleans : counterpart.function;
}

Refusal checkCounterpart(const Counterpart &counterpart, Operation *op) {
  const Function *function = findFunction(functionFor(counterpart, op));
  if (function && function->takes(storedTypeOf(op->getOperand(0))))
    return {};
  return ("TTNN's " + counterpart.function + " does not take its element type").str();
}

/// The compact operands. Scalars, which `select` and `clamp` allow, get the result's rank.
SmallVector<Value> operandsOf(Converter &c, Operation *op) {
  return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    Value x = c.compact(operand);
    return shapeOf(x).empty() ? c.reshape(x, Shape(shapeOf(op->getResult(0)).size(), 1)) : x;
  });
}

Value lowerCounterpart(const Counterpart &counterpart, Converter &c, Operation *op) {
  if (Value activation = emitActivation(c, op))
    return activation;
  Value result = op->getResult(0);
  Value y =
      c.typecast(c.apply(functionFor(counterpart, op), operandsOf(c, op)), storedTypeOf(result));
  bool mayOverflow =
      isa<stablehlo::AddOp, stablehlo::SubtractOp, stablehlo::MulOp, stablehlo::DivOp>(op);
  return mayOverflow ? wrapAround(c, y, getElementTypeOrSelf(result)) : y;
}

Refusal checkCompare(stablehlo::CompareOp op) {
  return op.getCompareType() == stablehlo::ComparisonType::TOTALORDER
             ? "TTNN's comparisons do not order NaNs and signed zeros"
             : "";
}

Value lowerCompare(Converter &c, stablehlo::CompareOp op) {
  std::string function = stringifyComparisonDirection(op.getComparisonDirection()).lower();
  return c.typecast(c.apply(function, operandsOf(c, op)), storedTypeOf(op));
}

Value lowerSelect(Converter &c, stablehlo::SelectOp op) {
  if (Value rows = emitRowSelection(c, op))
    return rows;
  SmallVector<Value> operands = operandsOf(c, op);
  operands[0] = c.typecast(operands[0], storedTypeOf(op));
  return c.apply("where", operands);
}

Value lowerClamp(Converter &c, stablehlo::ClampOp op) {
  SmallVector<Value> operands = operandsOf(c, op);
  return c.apply("minimum", {c.apply("maximum", {operands[1], operands[0]}), operands[2]});
}

} // namespace

void addElementwiseLowerings(Lowerings &lowerings) {
  for (const Counterpart &counterpart : counterparts)
    lowerings.add(
        counterpart.op,
        {[&](Converter &c, Operation *op) { return lowerCounterpart(counterpart, c, op); },
         [&](Operation *op) { return checkCounterpart(counterpart, op); }});
  lowerings.add(lowerCompare, checkCompare);
  lowerings.add(lowerSelect);
  lowerings.add(lowerClamp);
}

} // namespace faltung::ttnn
