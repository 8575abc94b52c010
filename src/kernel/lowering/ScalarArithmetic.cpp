// Arithmetic, logic and comparisons of single elements. What StableHLO leaves to the
// implementation is as in XLA, and nothing traps or gives poison.
#include "kernel/lowering/Rules.h"

#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ChloOps.h"
#include "stablehlo/ops/UnaryOps.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <array>

using namespace mlir;

namespace faltung::kernel {
namespace {

using Integers = arith::CmpIPredicate;
using Floats = arith::CmpFPredicate;

unsigned widthOf(Value x) { return x.getType().getIntOrFloatBitWidth(); }

template <typename Float, typename Signed, typename Unsigned = Signed, typename Boolean = Unsigned>
Value binary(ScalarBuilder &b, const Elements &x) {
  if (x.isFloat())
    return b.make<Float>(x[0], x[1]);
  if (x.isBoolean())
    return b.make<Boolean>(x[0], x[1]);
  return x.isUnsigned() ? b.make<Unsigned>(x[0], x[1]) : b.make<Signed>(x[0], x[1]);
}

template <typename Op>
Value bitwise(ScalarBuilder &b, const Elements &x) {
  return b.make<Op>(x[0], x[1]);
}

constexpr auto add = binary<arith::AddFOp, arith::AddIOp, arith::AddIOp, arith::OrIOp>;
constexpr auto multiply = binary<arith::MulFOp, arith::MulIOp, arith::MulIOp, arith::AndIOp>;
constexpr auto maximum = binary<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp, arith::OrIOp>;
constexpr auto minimum = binary<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp, arith::AndIOp>;

Value equals(ScalarBuilder &b, Value x, int64_t value) {
  return b.compare(Integers::eq, x, b.integerLike(x, value));
}

Value negate(ScalarBuilder &b, const Elements &x) {
  return x.isFloat() ? b.make<arith::NegFOp>(x[0])
                     : b.make<arith::SubIOp>(b.integerLike(x[0], 0), x[0]);
}

Value absolute(ScalarBuilder &b, const Elements &x) {
  return x.isFloat() ? b.make<math::AbsFOp>(x[0]) : b.make<arith::MaxSIOp>(x[0], negate(b, x));
}

Value sign(ScalarBuilder &b, const Elements &x) {
  if (!x.isFloat()) {
    Value atMostOne = b.make<arith::MinSIOp>(x[0], b.integerLike(x[0], 1));
    return b.make<arith::MaxSIOp>(atMostOne, b.integerLike(x[0], -1));
  }
  Value isZeroOrNan = b.compare(Floats::UEQ, x[0], b.floatLike(x[0], 0));
  return b.select(isZeroOrNan, x[0], b.make<math::CopySignOp>(b.floatLike(x[0], 1), x[0]));
}

/// The divisor, or one where the division would trap. That also gives the right quotient and
/// remainder for the least integer over -1.
Value safeDivisor(ScalarBuilder &b, const Elements &x, Value isByZero) {
  Value traps = isByZero;
  if (!x.isUnsigned()) {
    Value least = b.integerLike(x[0], APInt::getSignedMinValue(widthOf(x[0])));
    Value isLeast = b.compare(Integers::eq, x[0], least);
    traps = b.make<arith::OrIOp>(traps, b.both(isLeast, equals(b, x[1], -1)));
  }
  return b.select(traps, b.integerLike(x[1], 1), x[1]);
}

Value divide(ScalarBuilder &b, const Elements &x) {
  if (x.isFloat())
    return b.make<arith::DivFOp>(x[0], x[1]);
  Value isByZero = equals(b, x[1], 0);
  Value divisor = safeDivisor(b, x, isByZero);
  Value quotient = x.isUnsigned() ? b.make<arith::DivUIOp>(x[0], divisor)
                                  : b.make<arith::DivSIOp>(x[0], divisor);
  return b.select(isByZero, b.integerLike(x[0], -1), quotient);
}

Value remainder(ScalarBuilder &b, const Elements &x) {
  if (x.isFloat())
    return b.make<arith::RemFOp>(x[0], x[1]);
  Value isByZero = equals(b, x[1], 0);
  Value divisor = safeDivisor(b, x, isByZero);
  Value rest = x.isUnsigned() ? b.make<arith::RemUIOp>(x[0], divisor)
                              : b.make<arith::RemSIOp>(x[0], divisor);
  return b.select(isByZero, x[0], rest);
}

Value power(ScalarBuilder &b, const Elements &x) {
  if (x.isFloat())
    return b.make<math::PowFOp>(x[0], x[1]);
  Value one = b.integerLike(x[0], 1);
  auto squareAndMultiply = [&](ValueRange, ValueRange state) {
    Value product = state[0], base = state[1], exponent = state[2];
    Value isOdd = equals(b, b.make<arith::AndIOp>(exponent, one), 1);
    return Values{b.select(isOdd, b.make<arith::MulIOp>(product, base), product),
                  b.make<arith::MulIOp>(base, base), b.make<arith::ShRUIOp>(exponent, one)};
  };
  Value product = b.loops({widthOf(x[0])}, {one, x[0], x[1]}, squareAndMultiply).front();
  if (x.isUnsigned())
    return product;
  // A negative power truncates to zero, but for 1 and -1, where the loop is right already.
  Value isNotUnit = b.compare(Integers::ne, absolute(b, x), one);
  return b.select(b.both(isNotUnit, b.isBelow(x[1], 0)), b.integerLike(x[0], 0), product);
}

/// Shifting by the width or more leaves zero, or the sign.
template <typename Shift>
Value shift(ScalarBuilder &b, const Elements &x) {
  Value most = b.integerLike(x[1], widthOf(x[1]) - 1);
  Value shifted = b.make<Shift>(x[0], b.make<arith::MinUIOp>(x[1], most));
  if (std::is_same_v<Shift, arith::ShRSIOp>)
    return shifted;
  Value fits = b.compare(Integers::ule, x[1], most);
  return b.select(fits, shifted, b.integerLike(x[0], 0));
}

/// By halves, since no target has vectors of 128-bit integers.
Value multiplyHighOf64Bits(ScalarBuilder &b, const Elements &x) {
  Value half = b.integerLike(x[0], 32), lowBits = b.integerLike(x[0], UINT32_MAX);
  auto low = [&](Value v) { return b.make<arith::AndIOp>(v, lowBits); };
  auto high = [&](Value v) {
    return x.isUnsigned() ? b.make<arith::ShRUIOp>(v, half) : b.make<arith::ShRSIOp>(v, half);
  };
  auto multiplyAdd = [&](Value p, Value q, Value r) {
    return b.make<arith::AddIOp>(b.make<arith::MulIOp>(p, q), r);
  };
  Value carry = b.make<arith::ShRUIOp>(b.make<arith::MulIOp>(low(x[0]), low(x[1])), half);
  Value first = multiplyAdd(high(x[0]), low(x[1]), carry);
  Value second = multiplyAdd(low(x[0]), high(x[1]), low(first));
  return multiplyAdd(high(x[0]), high(x[1]), b.make<arith::AddIOp>(high(first), high(second)));
}

Value multiplyHigh(ScalarBuilder &b, const Elements &x) {
  if (widthOf(x[0]) == 64)
    return multiplyHighOf64Bits(b, x);
  Type wide = b.getIntegerType(2 * widthOf(x[0]));
  Value left = convertScalar(b, x[0], x.sourceType(), wide);
  Value product = b.make<arith::MulIOp>(left, convertScalar(b, x[1], x.sourceType(), wide));
  Value high = b.make<arith::ShRUIOp>(product, b.integerLike(product, widthOf(x[0])));
  return b.make<arith::TruncIOp>(x[0].getType(), high);
}

Value compare(ScalarBuilder &b, const Elements &x) {
  struct Predicates {
    Floats floats;
    Integers whenSigned, whenUnsigned;
  };
  // In the order of ComparisonDirection.
  constexpr std::array<Predicates, 6> table = {{{Floats::OEQ, Integers::eq, Integers::eq},
                                                {Floats::UNE, Integers::ne, Integers::ne},
                                                {Floats::OGE, Integers::sge, Integers::uge},
                                                {Floats::OGT, Integers::sgt, Integers::ugt},
                                                {Floats::OLE, Integers::sle, Integers::ule},
                                                {Floats::OLT, Integers::slt, Integers::ult}}};
  auto op = cast<stablehlo::CompareOp>(x.op);
  Predicates predicates = table[static_cast<size_t>(op.getComparisonDirection())];
  if (!x.isFloat())
    return b.compare(x.isUnsigned() ? predicates.whenUnsigned : predicates.whenSigned, x[0], x[1]);
  if (op.getCompareType() != stablehlo::ComparisonType::TOTALORDER)
    return b.compare(predicates.floats, x[0], x[1]);
  Value left = totalOrderKey(b, x[0]);
  return b.compare(predicates.whenSigned, left, totalOrderKey(b, x[1]));
}

Value clamp(ScalarBuilder &b, const Elements &x) {
  Value raised = maximum(b, {x.op, Values{x[1], x[0]}});
  return minimum(b, {x.op, Values{raised, x[2]}});
}

} // namespace

Value totalOrderKey(ScalarBuilder &b, Value x) {
  Value bits = b.toBits(x);
  Value magnitude = b.integerLike(bits, APInt::getSignedMaxValue(widthOf(bits)));
  Value flipped = b.make<arith::XOrIOp>(bits, magnitude);
  return b.select(b.isBelow(bits, 0), flipped, bits);
}

void addArithmeticRules(Rules &rules) {
  using namespace stablehlo;
  rules.addArithmetic<AbsOp>(absolute);
  rules.addArithmetic<AddOp>(add);
  rules.addArithmetic<ClampOp>(clamp);
  rules.addArithmetic<CompareOp>(compare);
  rules.addArithmetic<DivOp>(divide);
  rules.addArithmetic<MaxOp>(maximum);
  rules.addArithmetic<MinOp>(minimum);
  rules.addArithmetic<MulOp>(multiply);
  rules.addArithmetic<NegOp>(negate);
  rules.addArithmetic<PowOp>(power);
  rules.addArithmetic<RemOp>(remainder);
  rules.addArithmetic<SignOp>(sign);
  rules.addArithmetic<SubtractOp>(binary<arith::SubFOp, arith::SubIOp>);
  rules.addArithmetic<chlo::MulhiOp>(multiplyHigh);

  rules.addBitExact<AndOp>(bitwise<arith::AndIOp>);
  rules.addBitExact<OrOp>(bitwise<arith::OrIOp>);
  rules.addBitExact<XorOp>(bitwise<arith::XOrIOp>);
  rules.addBitExact<ShiftLeftOp>(shift<arith::ShLIOp>);
  rules.addBitExact<ShiftRightArithmeticOp>(shift<arith::ShRSIOp>);
  rules.addBitExact<ShiftRightLogicalOp>(shift<arith::ShRUIOp>);
  rules.addBitExact<NotOp>([](ScalarBuilder &b, const Elements &x) {
    return b.make<arith::XOrIOp>(x[0], b.integerLike(x[0], APInt::getAllOnes(widthOf(x[0]))));
  });
  rules.addBitExact<SelectOp>(
      [](ScalarBuilder &b, const Elements &x) { return b.select(x[0], x[1], x[2]); });
}

} // namespace faltung::kernel
