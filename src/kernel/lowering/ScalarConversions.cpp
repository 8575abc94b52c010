// Conversions between element types, and the ops that work on the bits of a float.
#include "kernel/ir/KernelOps.h"
#include "kernel/lowering/Lowering.h"
#include "stablehlo/ops/ChloOps.h"
#include "stablehlo/ops/ConversionOps.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace faltung::kernel {
namespace {

using Integers = arith::CmpIPredicate;
using Floats = arith::CmpFPredicate;

/// Narrows an f64 to an f32 that is odd unless it is exact. Rounding that once more, to 16 bits,
/// gives what rounding the f64 would.
Value roundToOdd(ScalarBuilder &b, Value x) {
  Value nearest = b.make<arith::TruncFOp>(b.getF32Type(), x);
  Value back = b.make<math::AbsFOp>(b.make<arith::ExtFOp>(x.getType(), nearest));
  Value magnitude = b.make<math::AbsFOp>(x);
  Value bits = b.toBits(nearest);
  Value one = b.integerLike(bits, 1);
  Value smaller = b.make<arith::SubIOp>(bits, one);
  Value truncated = b.select(b.compare(Floats::OGT, back, magnitude), smaller, bits);
  Value odd = b.make<arith::OrIOp>(truncated, one);
  Value isInexact = b.compare(Floats::ONE, back, magnitude);
  return b.make<arith::BitcastOp>(b.getF32Type(), b.select(isInexact, odd, bits));
}

Value resizeFloat(ScalarBuilder &b, Value x, Type to) {
  if (x.getType() == to)
    return x;
  if (x.getType() != computedType(x.getType()))
    return resizeFloat(b, b.make<arith::ExtFOp>(b.getF32Type(), x), to);
  if (to.isF64())
    return b.make<arith::ExtFOp>(to, x);
  return b.make<arith::TruncFOp>(to, x.getType().isF64() && !to.isF32() ? roundToOdd(b, x) : x);
}

/// Truncates and saturates. NaN gives zero.
Value floatToInteger(ScalarBuilder &b, Value x, IntegerType to) {
  const unsigned width = to.getWidth();
  const bool isUnsigned = to.isUnsigned();
  double limit = std::ldexp(1.0, static_cast<int>(isUnsigned ? width : width - 1));
  Value low = b.floatLike(x, isUnsigned ? 0 : -limit), high = b.floatLike(x, limit);
  Value raised = b.select(b.compare(Floats::OLT, x, low), low, x);
  Value fits = b.compare(Floats::OLT, raised, high);
  Value safe = b.select(fits, raised, b.floatLike(x, 0));
  Value integer = isUnsigned ? b.make<arith::FPToUIOp>(toSignless(to), safe)
                             : b.make<arith::FPToSIOp>(toSignless(to), safe);
  Value most = b.integerLike(integer, isUnsigned ? APInt::getMaxValue(width)
                                                 : APInt::getSignedMaxValue(width));
  return b.select(b.compare(Floats::OGE, x, high), most, integer);
}

Type resultElementOf(Operation *op) { return getElementTypeOrSelf(op->getResult(0)); }

Value convert(ScalarBuilder &b, const Elements &x) {
  return convertScalar(b, x[0], x.sourceType(), resultElementOf(x.op));
}

Value bitcast(ScalarBuilder &b, const Elements &x) {
  Type to = toSignless(resultElementOf(x.op));
  return x[0].getType() == to ? x[0] : b.make<arith::BitcastOp>(to, x[0]);
}

Values lowerResizingBitcast(Lowering &lowering, stablehlo::BitcastConvertOp op) {
  if (op.getOperand().getType().getRank() == op.getType().getRank())
    return {};
  return {
      lowering.builder.make<ViewOp>(toSignless(op.getType()), lowering.lowered(op.getOperand()))};
}

Value reducePrecision(ScalarBuilder &b, const Elements &x) {
  auto op = cast<stablehlo::ReducePrecisionOp>(x.op);
  auto type = cast<FloatType>(x[0].getType());
  const unsigned width = type.getWidth();
  const unsigned mantissaBits = type.getFPMantissaWidth() - 1;
  const unsigned exponentBits = width - mantissaBits - 1;
  Value bits = b.toBits(x[0]);
  auto mask = [&](const APInt &value) { return b.integerLike(bits, value); };
  Value signBit = b.make<arith::AndIOp>(bits, mask(APInt::getSignMask(width)));
  Value infinity = mask(APInt::getBitsSet(width, mantissaBits, width - 1));
  Value magnitude = b.make<arith::XOrIOp>(bits, signBit);
  Value isNan = b.compare(Integers::ugt, magnitude, infinity);

  if (op.getMantissaBits() < mantissaBits) { // To nearest, ties to even.
    unsigned dropped = mantissaBits - op.getMantissaBits();
    Value lastKept = b.make<arith::ShRUIOp>(magnitude, b.integerLike(bits, dropped));
    lastKept = b.make<arith::AndIOp>(lastKept, b.integerLike(bits, 1));
    Value bias = b.make<arith::AddIOp>(lastKept, mask(APInt::getLowBitsSet(width, dropped - 1)));
    magnitude = b.make<arith::AddIOp>(magnitude, bias);
    magnitude = b.make<arith::AndIOp>(magnitude, mask(APInt::getBitsSetFrom(width, dropped)));
  }
  if (op.getExponentBits() < exponentBits) { // The narrower format has no subnormal numbers.
    uint64_t bias = (uint64_t{1} << (exponentBits - 1)) - 1;
    uint64_t reach = (uint64_t{1} << (op.getExponentBits() - 1)) - 1;
    auto isAbove = [&](uint64_t exponent) {
      return b.compare(Integers::uge, magnitude,
                       mask(APInt(width, (exponent + 1) << mantissaBits)));
    };
    Value overflows = isAbove(bias + reach), isNormal = isAbove(bias - reach);
    magnitude =
        b.select(overflows, infinity, b.select(isNormal, magnitude, b.integerLike(bits, 0)));
  }
  Value reduced = b.make<arith::OrIOp>(magnitude, signBit);
  return b.make<arith::BitcastOp>(type, b.select(isNan, bits, reduced));
}

Value nextAfter(ScalarBuilder &b, const Elements &x) {
  Type type = x[0].getType();
  Value from = resizeFloat(b, x[0], computedType(type));
  Value to = resizeFloat(b, x[1], computedType(type));
  Value bits = b.toBits(x[0]), toBits = b.toBits(x[1]);
  Value zero = b.floatLike(from, 0), one = b.integerLike(bits, 1);
  Value signMask = b.integerLike(bits, APInt::getSignMask(type.getIntOrFloatBitWidth()));

  Value rises = b.compare(Floats::OLT, from, to);
  Value grows = b.compare(Integers::eq, rises, b.compare(Floats::OGT, from, zero));
  Value next = b.make<arith::AddIOp>(bits, b.select(grows, one, b.integerLike(bits, -1)));
  Value tiniest = b.make<arith::OrIOp>(b.make<arith::AndIOp>(toBits, signMask), one);
  next = b.select(b.compare(Floats::OEQ, from, zero), tiniest, next);
  next = b.select(b.compare(Floats::UEQ, from, to), toBits, next);
  next = b.select(b.compare(Floats::UNO, from, from), bits, next);
  return b.make<arith::BitcastOp>(type, next);
}

} // namespace

Value convertScalar(ScalarBuilder &b, Value x, Type from, Type to) {
  if (toSignless(from) == toSignless(to))
    return x;
  if (isa<FloatType>(from)) {
    if (isa<FloatType>(to))
      return resizeFloat(b, x, to);
    x = resizeFloat(b, x, computedType(from));
    return to.isInteger(1) ? b.compare(Floats::UNE, x, b.floatLike(x, 0))
                           : floatToInteger(b, x, cast<IntegerType>(to));
  }
  bool isUnsigned = from.isUnsignedInteger() || from.isInteger(1);
  if (isa<FloatType>(to)) {
    Value wide = isUnsigned ? b.make<arith::UIToFPOp>(computedType(to), x)
                            : b.make<arith::SIToFPOp>(computedType(to), x);
    return resizeFloat(b, wide, to);
  }
  if (to.isInteger(1))
    return b.compare(Integers::ne, x, b.integerLike(x, 0));
  if (to.getIntOrFloatBitWidth() < from.getIntOrFloatBitWidth())
    return b.make<arith::TruncIOp>(toSignless(to), x);
  return isUnsigned ? b.make<arith::ExtUIOp>(toSignless(to), x)
                    : b.make<arith::ExtSIOp>(toSignless(to), x);
}

void addConversionRules(Rules &rules) {
  rules.addBitExact<stablehlo::ConvertOp>(convert);
  rules.addBitExact<stablehlo::BitcastConvertOp>(bitcast);
  rules.add(lowerResizingBitcast);
  rules.addBitExact<stablehlo::ReducePrecisionOp>(reducePrecision);
  rules.addBitExact<chlo::NextAfterOp>(nextAfter);
}

} // namespace faltung::kernel
