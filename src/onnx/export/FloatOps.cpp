// Elementwise ops on floats: those that ONNX has, and formulas for the others.
#include "onnx/export/Converter.h"
#include "stablehlo/building/Formulas.h"

#include <numbers>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

constexpr std::pair<StringLiteral, StringLiteral> sameOps[] = {
    {"abs", "Abs"},     {"acos", "Acos"},        {"acosh", "Acosh"},
    {"add", "Add"},     {"asin", "Asin"},        {"asinh", "Asinh"},
    {"atan", "Atan"},   {"atanh", "Atanh"},      {"ceil", "Ceil"},
    {"cosh", "Cosh"},   {"cosine", "Cos"},       {"divide", "Div"},
    {"erf", "Erf"},     {"exponential", "Exp"},  {"floor", "Floor"},
    {"log", "Log"},     {"logistic", "Sigmoid"}, {"maximum", "Max"},
    {"minimum", "Min"}, {"multiply", "Mul"},     {"negate", "Neg"},
    {"power", "Pow"},   {"sine", "Sin"},         {"round_nearest_even", "Round"},
    {"sinh", "Sinh"},   {"sqrt", "Sqrt"},        {"subtract", "Sub"},
    {"tan", "Tan"},     {"tanh", "Tanh"}};

/// `magnitude` is not negative. Zeros and NaNs are `x` itself.
Edge *withSignOf(Builder &c, Edge *x, Operand magnitude) {
  Edge *isOrdinary = c.apply("Greater", {c.apply("Abs", {x}), 0});
  return c.apply("Where", {isOrdinary, c.apply("Mul", {c.apply("Sign", {x}), magnitude}), x});
}

Edge *roundAway(Builder &c, Edge *x) {
  Edge *size = c.apply("Abs", {x}), *whole = c.apply("Floor", {size});
  Edge *roundsUp = c.apply("GreaterOrEqual", {c.apply("Sub", {size, whole}), 0.5});
  return withSignOf(c, x, c.apply("Add", {whole, c.cast(roundsUp, x->element)}));
}

/// 2 atanh(x / (2 + x)) where 1 + x would round, by its series.
Edge *log1p(Builder &c, Edge *x) {
  Edge *z = c.apply("Div", {x, c.apply("Add", {x, 2})}), *square = c.apply("Mul", {z, z});
  int terms = x->element.isF64() ? 8 : 4;
  Operand sum = 2.0 / (2 * terms - 1);
  while (--terms > 0)
    sum = c.apply("Add", {c.apply("Mul", {square, sum}), 2.0 / (2 * terms - 1)});
  return c.apply("Where", {c.apply("Less", {c.apply("Abs", {x}), 0.2}), c.apply("Mul", {z, sum}),
                           c.apply("Log", {c.apply("Add", {x, 1})})});
}

/// By its series where the subtraction would cancel.
Edge *expm1(Builder &c, Edge *x) {
  Edge *sum = x;
  for (int term = x->element.isF64() ? 12 : 6; term > 1; --term)
    sum = c.apply("Mul", {x, c.apply("Add", {c.apply("Mul", {sum, 1.0 / term}), 1})});
  return c.apply("Where", {c.apply("Less", {c.apply("Abs", {x}), 0.2}), sum,
                           c.apply("Sub", {c.apply("Exp", {x}), 1})});
}

/// Laplace's continued fraction where 1 - erf would cancel.
Edge *erfc(Builder &c, Edge *x) {
  Edge *fraction = x;
  for (int term = x->element.isF64() ? 90 : 18; term > 0; --term)
    fraction = c.apply("Add", {x, c.apply("Div", {term / 2.0, fraction})});
  Edge *bell = c.apply("Exp", {c.apply("Neg", {c.apply("Mul", {x, x})})});
  Edge *tail = c.apply("Div", {c.apply("Mul", {bell, std::numbers::inv_sqrtpi}), fraction});
  return c.apply("Where",
                 {c.apply("Greater", {x, 1.5}), tail, c.apply("Sub", {1, c.apply("Erf", {x})})});
}

Edge *atan2(Builder &c, Edge *y, Edge *x) {
  Edge *height = c.apply("Abs", {y}), *width = c.apply("Abs", {x});
  // Two zeros have the slope 0, and two infinities 1.
  Edge *slope = c.apply("Where", {c.apply("Equal", {height, width}),
                                  c.cast(c.apply("Greater", {height, 0}), y->element),
                                  c.apply("Div", {height, width})});
  Edge *angle = c.apply("Atan", {slope});
  angle = c.apply("Where", {isNegative(c, x), c.apply("Sub", {std::numbers::pi, angle}), angle});
  return c.apply("Where", {isNegative(c, y), c.apply("Neg", {angle}), angle});
}

Edge *applyFormula(Builder &c, StringRef name, Edge *x, Edge *y) {
  if (name == "rsqrt")
    return c.apply("Reciprocal", {c.apply("Sqrt", {x})});
  if (name == "remainder")
    return c.apply("Mod", {x, y}, {{"fmod", int64_t{1}}});
  if (name == "is_finite")
    return c.apply("Less", {c.apply("Abs", {x}), INFINITY});
  if (name == "sign")
    return withSignOf(c, x, 1);
  if (name == "cbrt")
    return withSignOf(c, x, c.apply("Pow", {c.apply("Abs", {x}), 1.0 / 3}));
  if (name == "round_nearest_afz")
    return roundAway(c, x);
  if (name == "log_plus_one")
    return log1p(c, x);
  if (name == "exponential_minus_one")
    return expm1(c, x);
  if (name == "erfc")
    return erfc(c, x);
  return name == "atan2" ? atan2(c, x, y) : nullptr;
}

/// An NPU divides by a tensor, but leaves a reciprocal to its host.
Edge *writeDivisionByRoot(Converter &c, MulOp op) {
  for (unsigned first : {0, 1}) {
    Edges in = c.operands({op->getOperand(first), op->getOperand(1 - first)});
    Node *reshaped = in[1]->madeBy("Reshape");
    Node *inverse = (reshaped ? reshaped->inputs[0] : in[1])->madeBy("Reciprocal");
    if (inverse && inverse->inputs[0]->madeBy("Sqrt"))
      return c.apply("Div", {in[0], c.reshape(inverse->inputs[0], in[1]->shape)});
  }
  return nullptr;
}

} // namespace

Edge *writeFloatOp(Converter &c, Operation *op) {
  if (!op->hasTrait<OpTrait::Elementwise>() || !isa<FloatType>(elementOf(op->getOperand(0))))
    return nullptr;
  if (auto product = dyn_cast<MulOp>(op))
    if (Edge *quotient = writeDivisionByRoot(c, product))
      return quotient;
  StringRef name = op->getName().stripDialect();
  Type element = elementOf(op->getResult(0));
  Edges in = c.operands(op->getOperands());
  for (auto [own, theirs] : sameOps)
    if (own == name) {
      auto widen = [&](Edge *x) { return Operand(c.widen(x)); };
      return c.cast(c.apply(theirs, llvm::map_to_vector(in, widen)), element);
    }
  for (Edge *&x : in)
    x = c.cast(x, widened(x->element));
  Edge *result = applyFormula(c, name, in.front(), in.back());
  return result ? c.cast(result, element) : nullptr;
}

} // namespace faltung::onnx::writing
