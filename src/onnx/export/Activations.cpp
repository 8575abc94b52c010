// Activations, in the spellings of PyTorch, JAX and ONNX's own reader.
#include "onnx/export/Converter.h"

#include <numbers>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

struct Clipped {
  Value x;
  Number low, high;
};

template <typename Op>
std::optional<std::pair<Value, Number>> withScalar(Value y) {
  return inEitherOrder<Op>(y, [](Value x, Value constant) {
    std::optional<Number> number = scalarOf(constant);
    return number && !std::isnan(*number) ? std::optional(std::pair(x, *number)) : std::nullopt;
  });
}

std::optional<Clipped> clippedOf(Value y) {
  std::optional<Clipped> clipped;
  if (auto high = withScalar<MinOp>(y)) {
    if (auto low = withScalar<MaxOp>(high->first))
      clipped = {low->first, low->second, high->second};
  } else if (auto low = withScalar<MaxOp>(y)) {
    if (auto inner = withScalar<MinOp>(low->first))
      clipped = {inner->first, low->second, inner->second};
  } else if (auto from = scalarOf(operandOf<ClampOp>(y, 0)),
             to = scalarOf(operandOf<ClampOp>(y, 2));
             from && to) {
    clipped = {operandOf<ClampOp>(y, 1), *from, *to};
  }
  return clipped && clipped->low <= clipped->high ? clipped : std::nullopt;
}

/// x, if `y` is x + 3 between 0 and 6.
Value rampArgument(Value y) {
  std::optional<Clipped> ramp = clippedOf(y);
  return ramp && ramp->low == 0 && ramp->high == 6 ? operandBeside<AddOp>(ramp->x, 3) : Value();
}

Value dividendOf(Value y, double divisor) {
  return isScalar(operandOf<DivOp>(y, 1), divisor) ? operandOf<DivOp>(y)
                                                   : operandBeside<MulOp>(y, 1 / divisor);
}

Value withoutFactorOne(Value y) {
  Value x = operandBeside<MulOp>(y, 1);
  return x ? withoutFactorOne(x) : bare(y);
}

/// alpha * x + beta, between 0 and 1.
struct HardSigmoid {
  Value x;
  float alpha = 1.0F / 6, beta = 0.5F;

  bool operator==(const HardSigmoid &) const = default;
  Edge *write(Converter &c) const {
    return c.apply("HardSigmoid", {c.any(x)}, {{"alpha", alpha}, {"beta", beta}});
  }
};

std::optional<HardSigmoid> hardSigmoidOf(Value y) {
  if (Value x = rampArgument(dividendOf(y, 6)))
    return HardSigmoid{x};
  std::optional<Clipped> ramp = clippedOf(y);
  auto shifted =
      ramp && ramp->low == 0 && ramp->high == 1 ? withScalar<AddOp>(ramp->x) : std::nullopt;
  auto scaled = shifted ? withScalar<MulOp>(shifted->first) : std::nullopt;
  if (!shifted || !scaled)
    return std::nullopt;
  return HardSigmoid{scaled->first, float(scaled->second), float(shifted->second)};
}

Edge *writeHardOnes(Converter &c, Value y) {
  if (std::optional<HardSigmoid> gate = hardSigmoidOf(y))
    return gate->write(c);
  Value x = inEitherOrder<MulOp>(dividendOf(y, 6), [](Value one, Value ramp) {
    return rampArgument(ramp) == one ? one : Value();
  });
  if (!x)
    x = inEitherOrder<MulOp>(y, [](Value one, Value gate) {
      return hardSigmoidOf(gate) == HardSigmoid{one} ? one : Value();
    });
  if (!x)
    return nullptr;
  return c.options.opset >= 14 ? c.apply("HardSwish", {c.any(x)})
                               : c.apply("Mul", {c.any(x), HardSigmoid{x}.write(c)});
}

/// x, if `y` is max(x, 0) + log1p(exp(-|x|)).
Value softplusArgument(Value y) {
  return inEitherOrder<AddOp>(y, [](Value positive, Value rest) {
    Value x = operandOf<AbsOp>(operandOf<NegOp>(operandOf<ExpOp>(operandOf<Log1pOp>(rest))));
    return operandBeside<MaxOp>(positive, 0) == x ? x : Value();
  });
}

/// Before opset 20, vendors look for the nodes that PyTorch's own exporter writes.
Edge *writeGelu(Converter &c, Value y) {
  Value argument = inEitherOrder<MulOp>(y, [](Value half, Value gate) {
    Value x = operandBeside<MulOp>(half, 0.5);
    Value plain =
        dividendOf(operandOf<chlo::ErfOp>(operandBeside<AddOp>(gate, 1)), std::numbers::sqrt2);
    Value negated =
        operandOf<NegOp>(dividendOf(operandOf<chlo::ErfcOp>(gate), std::numbers::sqrt2));
    return x && (plain == x || negated == x) ? x : Value();
  });
  if (!argument)
    return nullptr;
  Edge *x = c.any(argument);
  if (c.options.opset >= 20)
    return c.apply("Gelu", {x});
  Edge *gate = c.apply("Add", {c.apply("Erf", {c.apply("Div", {x, std::numbers::sqrt2})}), 1});
  return c.apply("Mul", {c.apply("Mul", {x, gate}), 0.5});
}

/// Those that leave a positive x as it is.
Edge *writeRectifier(Converter &c, SelectOp op) {
  auto test = producerOf<CompareOp>(op.getPred());
  if (!test || test.getCompareType() == ComparisonType::TOTALORDER)
    return nullptr;
  using enum ComparisonDirection;
  ComparisonDirection direction = test.getComparisonDirection();
  Value x = withoutFactorOne(test.getLhs());
  Value above = withoutFactorOne(op.getOnTrue()), below = withoutFactorOne(op.getOnFalse());
  if (direction == LT || direction == LE)
    std::swap(above, below);
  if (direction == EQ || direction == NE || above != x)
    return nullptr;
  // Above 20, the softplus of x rounds to x.
  if (scalarOf(test.getRhs()) >= 20 &&
      withoutFactorOne(operandOf<ExpOp>(operandOf<Log1pOp>(
          isScalar(operandOf<DivOp>(below, 1), 1) ? operandOf<DivOp>(below) : below))) == x)
    return c.apply("Softplus", {c.any(x)});
  if (!isScalar(test.getRhs(), 0))
    return nullptr;

  auto scaled = withScalar<MulOp>(below).value_or(std::pair(below, Number{1}));
  Attributes alpha{{"alpha", float(scaled.second)}};
  if (scaled.first == x)
    return c.apply("LeakyRelu", {c.any(x)}, alpha);
  if (withoutFactorOne(operandOf<Expm1Op>(scaled.first)) == x)
    return c.apply("Elu", {c.any(x)}, alpha);
  Value slope = inEitherOrder<MulOp>(below, [&](Value one, Value other) {
    return one == x && c.isKnown(other) ? other : Value();
  });
  if (!slope)
    return nullptr;
  Edges in = c.operands({c.b.reshape(x, shapeOf(slope)), slope});
  return productOf(in[0]->shape) == productOf(shapeOf(x)) && in[0]->rank() >= in[1]->rank()
             ? c.apply("PRelu", {in[0], in[1]})
             : nullptr;
}

} // namespace

Edge *writeActivation(Converter &c, Operation *op) {
  Value y = op->getResult(0);
  Type element = elementOf(y);
  // Attributes are f32, and ONNX Runtime has few of these ops for f64.
  if (isa<ReshapeOp>(op) || !(element.isF32() || element.isF16()))
    return nullptr;
  if (Edge *hard = writeHardOnes(c, y))
    return hard;
  if (Value x = softplusArgument(y))
    return c.apply("Softplus", {c.any(x)});
  if (std::optional<Clipped> clipped = clippedOf(y))
    return c.apply("Clip", {c.any(clipped->x), clipped->low, clipped->high});
  if (Value x = operandBeside<MaxOp>(y, 0))
    return c.apply("Relu", {c.any(x)});
  // An NPU may leave a Max with a number to its host.
  if (auto low = withScalar<MaxOp>(y))
    return c.apply("Clip", {c.any(low->first), low->second, INFINITY});
  if (isScalar(operandOf<DivOp>(y), 1))
    if (Value x =
            operandOf<NegOp>(operandOf<ExpOp>(operandBeside<AddOp>(operandOf<DivOp>(y, 1), 1))))
      return c.apply("Sigmoid", {c.any(x)});
  if (auto choice = dyn_cast<SelectOp>(op))
    return writeRectifier(c, choice);
  return writeGelu(c, y);
}

} // namespace faltung::onnx::writing
