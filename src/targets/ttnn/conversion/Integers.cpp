// Conversions and shifts, and integers of 8 and 16 bits, which are kept as the same numbers in i32.
#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

int64_t bitsOf(Value x) { return getElementTypeOrSelf(x).getIntOrFloatBitWidth(); }

/// The lowest bits of an i32, as a signed or an unsigned number.
Value lowBits(Builder &b, Value x, int64_t bits, bool isSigned) {
  if (bits >= 32)
    return x;
  if (!isSigned)
    return b.apply("bitwise_and", x, double((1 << bits) - 1));
  return b.apply("bitwise_right_shift", b.apply("bitwise_left_shift", x, double(32 - bits)),
                 double(32 - bits));
}

Value lowerConvert(Converter &c, stablehlo::ConvertOp op) {
  Value x = c.compact(op.getOperand());
  Type from = getElementTypeOrSelf(op.getOperand()), to = getElementTypeOrSelf(op.getType());
  if (to.isInteger(1))
    return c.typecast(c.apply("ne", x, 0), storedTypeOf(op));
  if (isNarrowInteger(to) && isa<FloatType>(from)) {
    x = c.apply("maximum", c.typecast(x, c.builder.getF32Type()), double(stablehlo::lowestOf(to)));
    return c.typecast(c.apply("minimum", x, double(stablehlo::highestOf(to))), storedTypeOf(op));
  }
  x = c.typecast(x, storedTypeOf(op));
  return from.isInteger(1) ? x : wrapAround(c, x, to);
}

Refusal checkBitcast(stablehlo::BitcastConvertOp op) {
  auto isStoredWhole = [](Value x) {
    return bitsOf(x) <= 32 && bitsOf(x) > 1 && !getElementTypeOrSelf(x).isF16();
  };
  return bitsOf(op) == bitsOf(op.getOperand()) && isStoredWhole(op) &&
                 isStoredWhole(op.getOperand())
             ? ""
             : "TTNN keeps the bits only of f32, bf16 and integers up to 32 bits, in their width";
}

/// A bf16 is the upper half of an f32.
Value lowerBitcast(Converter &c, stablehlo::BitcastConvertOp op) {
  Type f32 = c.builder.getF32Type(), i32 = c.builder.getI32Type(), to = storedTypeOf(op);
  Value x = c.compact(op.getOperand());
  if (getElementTypeOrSelf(x).isBF16())
    x = c.apply("bitwise_right_shift", c.bitcast(c.typecast(x, f32), i32), 16);
  if (to.isBF16())
    return c.typecast(c.bitcast(c.apply("bitwise_left_shift", x, 16), f32), to);
  return wrapAround(c, c.bitcast(x, to), getElementTypeOrSelf(op.getType()));
}

Refusal checkLogicalShift(stablehlo::ShiftRightLogicalOp op) {
  return getElementTypeOrSelf(op.getType()).isSignlessInteger(64)
             ? "it would shift in the upper half of an i64, which TTNN does not keep"
             : "";
}

/// A count beyond the type's bits shifts them all out, which the library does not promise.
template <typename Op>
Value lowerShift(Converter &c, Op op) {
  Type i32 = c.builder.getI32Type(), element = getElementTypeOrSelf(op.getType());
  int64_t bits = std::min<int64_t>(bitsOf(op), 32);
  bool isLeft = isa<stablehlo::ShiftLeftOp>(op.getOperation());
  bool keepsSign =
      isa<stablehlo::ShiftRightArithmeticOp>(op.getOperation()) && !element.isUnsignedInteger(64);
  StringRef function = isLeft      ? "bitwise_left_shift"
                       : keepsSign ? "bitwise_right_shift"
                                   : "logical_right_shift";
  Value x = c.bitcast(c.compact(op.getLhs()), i32), y;
  if (!isLeft && keepsSign == element.isUnsignedInteger())
    x = lowBits(c, x, bits, keepsSign);
  Shape unit(shapeOf(x).size(), 1);
  if (std::optional<double> count = scalarOf(op.getRhs())) {
    bool isInside = *count >= 0 && *count < double(bits);
    y = isInside || keepsSign ? c.apply(function, x, isInside ? *count : 31) : c.full(unit, 0, i32);
  } else {
    Value counts = c.bitcast(c.compact(op.getRhs()), i32);
    Value isInside = c.apply("eq", c.apply("bitwise_and", counts, double(-bits)), 0);
    y = c.apply(function, {x, c.apply("where", {isInside, counts, c.full(unit, 31, i32)})});
    y = keepsSign ? y : c.apply("multiply", {y, isInside});
  }
  return wrapAround(c, c.bitcast(y, storedTypeOf(op)), element);
}

} // namespace

Value wrapAround(Builder &b, Value x, Type element) {
  return isNarrowInteger(element)
             ? lowBits(b, x, element.getIntOrFloatBitWidth(), !element.isUnsignedInteger())
             : x;
}

void addIntegerLowerings(Lowerings &lowerings) {
  lowerings.add(lowerConvert);
  lowerings.add(lowerBitcast, checkBitcast);
  lowerings.add(lowerShift<stablehlo::ShiftLeftOp>);
  lowerings.add(lowerShift<stablehlo::ShiftRightArithmeticOp>);
  lowerings.add(lowerShift<stablehlo::ShiftRightLogicalOp>, checkLogicalShift);
}

} // namespace faltung::ttnn
