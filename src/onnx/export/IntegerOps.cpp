// Elementwise ops on integers and booleans. They compute in a type that ONNX has all ops for, and
// the Cast back wraps around. Where ONNX leaves a result open, they give that of docs/ops.md.
#include "onnx/export/Converter.h"
#include "stablehlo/building/Arrays.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

Edge *writeLogic(Converter &c, StringRef name, const Edges &in) {
  StringRef op = llvm::StringSwitch<StringRef>(name)
                     .Cases({"and", "multiply", "minimum"}, "And")
                     .Cases({"or", "add", "maximum"}, "Or")
                     .Case("xor", "Xor")
                     .Case("not", "Not")
                     .Default("");
  return op.empty() ? nullptr : c.apply(op, SmallVector<Operand>(in.begin(), in.end()));
}

/// A runtime may trap on a divisor of 0, and on the least integer divided by -1.
Edge *divide(Converter &c, Edge *x, Edge *y, Value divisor) {
  if (std::optional<Number> number = scalarOf(divisor); number && *number != 0 && *number != -1)
    return c.apply("Div", {x, y});
  Edge *isZero = c.apply("Equal", {y, 0}), *negates = c.apply("Equal", {y, -1});
  Edge *quotient = c.apply("Div", {x, c.apply("Where", {c.apply("Or", {isZero, negates}), 1, y})});
  return c.apply("Where", {isZero, -1, c.apply("Where", {negates, c.apply("Neg", {x}), quotient})});
}

Edge *power(Converter &c, Edge *x, Value exponent) {
  std::optional<Number> number = scalarOf(exponent);
  if (!number || *number < 1)
    c.refuse("ONNX's powers of integers are inexact, so the exponent must be a positive constant");
  Edge *result = nullptr;
  for (auto bits = static_cast<uint64_t>(*number); bits > 0; bits /= 2, x = c.apply("Mul", {x, x}))
    if (bits % 2 != 0)
      result = result ? c.apply("Mul", {result, x}) : x;
  return result;
}

/// BitShift takes only unsigned numbers, and only amounts below their width.
Edge *shift(Converter &c, StringRef name, Edge *x, Edge *amount) {
  Type element = x->element, wide = c.b.builder.getI64Type();
  unsigned bits = element.getIntOrFloatBitWidth();
  auto read = [&](Edge *y, bool isSigned) {
    Type own =
        isSigned ? c.b.builder.getIntegerType(bits) : c.b.builder.getIntegerType(bits, false);
    return c.cast(c.cast(y, own), wide);
  };
  bool keepsSign = name == "shift_right_arithmetic";
  x = read(x, keepsSign);
  amount = read(amount, /*isSigned=*/true);
  Edge *isBelowZero = c.apply("Less", {x, 0});
  auto flipped = [&](Edge *y) {
    return keepsSign ? c.apply("Where", {isBelowZero, c.apply("Sub", {-1, y}), y}) : y;
  };
  Edge *isValid =
      c.apply("And", {c.apply("GreaterOrEqual", {amount, 0}), c.apply("Less", {amount, bits})});
  Type natural = c.b.builder.getIntegerType(64, /*isSigned=*/false);
  Edge *shifted = c.apply(
      "BitShift",
      {c.cast(flipped(x), natural), c.cast(c.apply("Where", {isValid, amount, 0}), natural)},
      {{"direction", std::string(name == "shift_left" ? "LEFT" : "RIGHT")}});
  return flipped(c.apply("Where", {isValid, c.cast(shifted, wide), 0}));
}

Edge *compute(Converter &c, Operation *op, const Edges &in) {
  StringRef name = op->getName().stripDialect();
  if (name.starts_with("shift_"))
    return shift(c, name, in[0], in[1]);
  Edge *x = c.widen(in.front()), *y = c.widen(in.back());
  if (isa<AddOp, SubtractOp, MulOp>(op))
    return c.apply(isa<AddOp>(op) ? "Add" : isa<MulOp>(op) ? "Mul" : "Sub", {x, y});
  if (isa<NegOp, AbsOp, SignOp>(op))
    return c.apply(isa<NegOp>(op) ? "Neg" : isa<AbsOp>(op) ? "Abs" : "Sign", {x});
  if (isa<NotOp>(op))
    return c.apply("Sub", {-1, x});
  if (isa<AndOp, OrOp, XorOp>(op)) {
    c.requireOpset(18, "bitwise ops on integers");
    return c.apply(isa<AndOp>(op)  ? "BitwiseAnd"
                   : isa<OrOp>(op) ? "BitwiseOr"
                                   : "BitwiseXor",
                   {x, y});
  }
  if (isa<PowOp>(op))
    return power(c, x, op->getOperand(1));
  if (!isa<MaxOp, MinOp, DivOp, RemOp>(op))
    return nullptr;
  bool isHuge = in[0]->element.isUnsignedInteger(64);
  if (isa<MaxOp, MinOp>(op))
    return c.apply(isa<MaxOp>(op) ? "Max" : "Min", {isHuge ? in[0] : x, isHuge ? in[1] : y});
  if (isHuge)
    c.refuse("ui64 cannot be divided; use i64");
  Edge *quotient = divide(c, x, y, op->getOperand(1));
  return isa<DivOp>(op) ? quotient : c.apply("Sub", {x, c.apply("Mul", {quotient, y})});
}

} // namespace

Edge *writeIntegerOp(Converter &c, Operation *op) {
  Type element = elementOf(op->getResult(0));
  if (!op->hasTrait<OpTrait::Elementwise>() || !isa<IntegerType>(element))
    return nullptr;
  Edges in = c.operands(op->getOperands());
  if (element.isInteger(1))
    return writeLogic(c, op->getName().stripDialect(), in);
  Edge *result = compute(c, op, in);
  return result ? c.cast(result, element) : nullptr;
}

} // namespace faltung::onnx::writing
