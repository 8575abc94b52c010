// Elementwise arithmetic, comparisons and casts.
#include "onnx/import/ops/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// ONNX's name and StableHLO's.
using Names = std::pair<StringLiteral, StringLiteral>;

constexpr Names unaryOps[] = {{"Acos", "acos"},
                              {"Acosh", "acosh"},
                              {"Asin", "asin"},
                              {"Asinh", "asinh"},
                              {"Atan", "atan"},
                              {"Atanh", "atanh"},
                              {"BitwiseNot", "not"},
                              {"Ceil", "ceil"},
                              {"Cos", "cosine"},
                              {"Cosh", "cosh"},
                              {"Erf", "erf"},
                              {"Exp", "exponential"},
                              {"Expm1", "exponential_minus_one"},
                              {"Floor", "floor"},
                              {"Log", "log"},
                              {"Log1p", "log_plus_one"},
                              {"Neg", "negate"},
                              {"Not", "not"},
                              {"Round", "round_nearest_even"},
                              {"Sin", "sine"},
                              {"Sinh", "sinh"},
                              {"Sqrt", "sqrt"},
                              {"Tan", "tan"}};

constexpr Names binaryOps[] = {{"Add", "add"},      {"And", "and"},        {"BitwiseAnd", "and"},
                               {"BitwiseOr", "or"}, {"BitwiseXor", "xor"}, {"Mul", "multiply"},
                               {"Or", "or"},        {"Sub", "subtract"},   {"Xor", "xor"}};

constexpr std::pair<StringLiteral, ComparisonDirection> comparisons[] = {
    {"Equal", ComparisonDirection::EQ},
    {"Greater", ComparisonDirection::GT},
    {"GreaterOrEqual", ComparisonDirection::GE},
    {"Less", ComparisonDirection::LT},
    {"LessOrEqual", ComparisonDirection::LE}};

bool isFloat(Tensor x) { return isa<FloatType>(x.elementType()); }
bool isUnsigned(Tensor x) { return x.elementType().isUnsignedInteger(); }

Tensor combineAll(Node &node, StringRef combiner) {
  Tensor total = widen(node.input(0));
  for (Value next : node.inputsFrom(1))
    total = elementwise(combiner, {total, widen({node.b, next})});
  return total;
}

Tensor divisorOf(Node &node) {
  Tensor y = node.input(1);
  if (!isFloat(y))
    node.require(notEqual(y, 0), "an integer is divided by zero");
  return y;
}

Tensor modulo(Node &node) {
  Tensor y = divisorOf(node), rest = elementwise("remainder", {node.input(0), y});
  if (node.flag("fmod"))
    return rest;
  Tensor moved = select(elementwise("xor", {rest < 0, y < 0}), rest + y, rest);
  return select(equal(rest, 0), isFloat(y) ? sign(y) * 0 : rest, moved);
}

Tensor raise(Node &node, Tensor x, Tensor exponent) {
  // Norms are exported with these, which are far quicker than a general power.
  if (std::shared_ptr<const Numbers> known = node.ifKnown(exponent); known && known->size() == 1) {
    x = expand(x, broadcastShapes(node.b, "power", x.shape(), exponent.shape()));
    Number power = known->front();
    if (power == 1)
      return x;
    if (power == 2 || power == 3)
      return power == 2 ? x * x : x * x * x;
    if (isFloat(x) && std::abs(power) == 0.5)
      return power > 0 ? sqrt(x) : rsqrt(x);
  }
  return elementwise("power", {x, convert(exponent, x.elementType())});
}

Tensor power(Node &node) {
  Tensor x = node.input(0), exponent = node.input(1);
  Builder &types = node.b.builder;
  Type common = isFloat(x)          ? widened(x.elementType())
                : isFloat(exponent) ? Type(types.getF64Type())
                                    : types.getI64Type();
  return convert(raise(node, convert(x, common), exponent), x.elementType());
}

Tensor shiftBits(Node &node) {
  Tensor x = node.input(0);
  node.text("direction");
  StringRef right = isUnsigned(x) ? "shift_right_logical" : "shift_right_arithmetic";
  bool isLeft = node.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return elementwise(isLeft ? "shift_left" : right, {x, node.input(1)});
}

Tensor isInfinite(Node &node) {
  Tensor x = node.floats(0), found = node.b.full(0, x.shape(), node.b.builder.getI1Type());
  if (node.flag("detect_negative", true))
    found = found | equal(x, lowestOf(x.elementType()));
  if (node.flag("detect_positive", true))
    found = found | equal(x, highestOf(x.elementType()));
  return found;
}

Tensor castTo(Node &node, Type type) {
  // Both are for floats of 8 bits.
  node.ignore("saturate");
  node.ignore("round_mode");
  return convert(node.input(0), type);
}

Tensor castBits(Node &node) {
  Tensor x = node.input(0);
  Type type = node.elementType("to"), byte = node.b.builder.getIntegerType(8, /*isSigned=*/false);
  if (x.elementType().isInteger(1))
    x = convert(x, byte);
  return convert(node.b.bitcast(x, x.shape(), type.isInteger(1) ? byte : type), type);
}

} // namespace

void addArithmetic(Rules &rules) {
  for (auto [type, op] : unaryOps)
    rules.add(type, [op](Node &node) { return elementwise(op, {node.input(0)}); });
  for (auto [type, op] : binaryOps)
    rules.add(type, [op](Node &node) { return elementwise(op, {node.input(0), node.input(1)}); });
  for (auto [type, direction] : comparisons)
    rules.add(type,
              [direction](Node &node) { return compare(node.input(0), direction, node.input(1)); });
  for (auto [type, op] : {Names("Max", "maximum"), Names("Min", "minimum"), Names("Sum", "add")})
    rules.add(type, [op](Node &node) {
      return convert(combineAll(node, op), node.input(0).elementType());
    });
  rules.add("Mean", [](Node &node) {
    return convert(combineAll(node, "add") / node.inputCount(), node.floats(0).elementType());
  });
  rules.add("Abs", [](Node &node) {
    Tensor x = node.input(0);
    return isUnsigned(x) ? x : abs(x);
  });
  rules.add("Sign", [](Node &node) {
    Tensor x = node.input(0);
    return isUnsigned(x) ? min(x, 1) : sign(x);
  });
  rules.add("BitCast", castBits);
  rules.add("BitShift", shiftBits);
  rules.add("Cast", [](Node &node) { return castTo(node, node.elementType("to")); });
  rules.add("CastLike", [](Node &node) { return castTo(node, node.input(1).elementType()); });
  rules.add("Div", [](Node &node) { return node.input(0) / divisorOf(node); });
  rules.add("IsInf", isInfinite);
  rules.add("IsNaN", [](Node &node) { return notEqual(node.floats(0), node.floats(0)); });
  rules.add("Mod", modulo);
  rules.add("Pow", power);
  rules.add("Reciprocal", [](Node &node) { return 1 / node.floats(0); });
  rules.add("Where",
            [](Node &node) { return select(node.input(0), node.input(1), node.input(2)); });
}

} // namespace faltung::onnx::reading
