// Sines, cosines, tangents and remainders, which first take a whole number of periods away.
#include "targets/cpu/codegen/functions/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numbers>

using namespace mlir;

namespace faltung::cpu::functions {
namespace {

/// `usual`, but in the lanes where `isRare` the result of the op, which is a call for each lane.
template <typename Op, typename... Others>
Numbers callIfRare(Numbers isRare, Numbers usual, Numbers x, Others... others) {
  ImplicitLocOpBuilder &builder = x.getBuilder();
  Value isAnyRare = vector::ReductionOp::create(builder, vector::CombiningKind::OR, isRare);
  auto branch = scf::IfOp::create(builder, Value(usual).getType(), isAnyRare, true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, Value(isRare.select(x.apply<Op>(others...), usual)));
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, Value(usual));
  return {builder, branch.getResult(0)};
}

/// |x| is a whole number of quarter turns, whose low bits `quarters` has, and a rest.
struct Turned {
  Numbers quarters;
  Numbers sine;
  Numbers cosine;
  Numbers isTooLarge;
};

/// The products of the leading parts of pi / 2 with the number of quarters are exact.
Turned turnDouble(Numbers size) {
  Numbers shifted = size.multiplyAdd(2 * std::numbers::inv_pi, shifter);
  Numbers n = shifted - shifter;
  Numbers rest = size;
  for (double part : {0x1.921fb54p+0, 0x1.10b46118p-30, 0x1.313198ap-61, 0x1.701b839a25205p-92})
    rest = n.multiplyAdd(-part, rest);
  Numbers square = rest * rest;
  // (sin(r) / r - 1) / r^2 and (cos(r) - 1) / r^2 in r^2, for |r| <= pi / 4
  Numbers sine = square.longPolynomial({-0.16666666666666666, 0.008333333333330925,
                                        -0.00019841269836722418, 2.755731608381636e-06,
                                        -2.5051127944014188e-08, 1.5917848524808262e-10});
  Numbers cosine = square.longPolynomial({-0.5, 0.041666666666666664, -0.0013888888888887382,
                                          2.480158729874307e-05, -2.7557317260008837e-07,
                                          2.0876143827993133e-09, -1.1382456778061306e-11});
  sine = (sine * square).multiplyAdd(rest, rest);
  return {shifted.toBits(), sine, cosine.multiplyAdd(square, 1.0), size > 0x1p23};
}

/// The same for f32, whose rest is found in f64.
Turned turnSingle(Numbers size) {
  Numbers wide = size.convertToDouble();
  Numbers n = wide.multiplyAdd(2 * std::numbers::inv_pi, shifter) - shifter;
  for (double part : {0x1.921fb54p+0, 0x1.10b4611a62633p-30})
    wide = n.multiplyAdd(-part, wide);
  Numbers rest = wide.roundLike(size);
  Numbers square = rest * rest;
  Numbers sine = square.polynomial({-0.16666667f, 0.008333332f, -0.00019840083f, 2.7249314e-06f});
  Numbers cosine = square.polynomial({-0.5f, 0.041666664f, -0.00138883f, 2.4547437e-05f});
  sine = (sine * square).multiplyAdd(rest, rest);
  Numbers quarters = (n.roundLike(size) + 0x1p23).toBits();
  return {quarters, sine, cosine.multiplyAdd(square, 1.0), size > 0x1p23};
}

Turned turn(Numbers x) { return x.isDouble() ? turnDouble(x.abs()) : turnSingle(x.abs()); }

/// Moves one bit to the place of the sign.
Numbers signFromBit(Numbers bits, int32_t bit) {
  return bits << ((bits.isDouble() ? 63 : 31) - bit);
}

Numbers flipSign(Numbers x, Numbers signs) {
  Numbers sign = signs & x.splat(-0.0).toBits();
  return x.toBits().apply<arith::XOrIOp>(sign).fromBits();
}

Numbers sineAfter(const Turned &turned, Numbers quarters) {
  Numbers value =
      signFromBit(quarters, 0).fromBits().hasSignBit().select(turned.cosine, turned.sine);
  return flipSign(value, signFromBit(quarters, 1));
}

} // namespace

Numbers sin(Numbers x) {
  Turned turned = turn(x);
  Numbers value = sineAfter(turned, turned.quarters);
  return callIfRare<math::SinOp>(turned.isTooLarge, flipSign(value, x.toBits()), x);
}

Numbers cos(Numbers x) {
  Turned turned = turn(x);
  return callIfRare<math::CosOp>(turned.isTooLarge, sineAfter(turned, turned.quarters + 1), x);
}

Numbers tan(Numbers x) {
  Turned turned = turn(x);
  Numbers isOdd = signFromBit(turned.quarters, 0).fromBits().hasSignBit();
  Numbers above = isOdd.select(-turned.cosine, turned.sine);
  Numbers value = above / isOdd.select(turned.sine, turned.cosine);
  return callIfRare<math::TanOp>(turned.isTooLarge, flipSign(value, x.toBits()), x);
}

Numbers fmod(Numbers x, Numbers y) {
  Numbers size = x.abs().convertToDouble(), period = y.abs().convertToDouble();
  Numbers n = (size / period).apply<math::FloorOp>();
  // With up to 26 bits in n, both products and both differences are exact.
  Numbers high = (period.toBits() & -(int64_t{1} << 27)).fromBits();
  Numbers rest = n.multiplyAdd(-high, size);
  rest = n.multiplyAdd(high - period, rest);
  // The quotient may have been rounded up to a whole number.
  Numbers isOvershot = rest < 0.0;
  rest = isOvershot.select(rest + period, rest);
  Numbers isRare = n > 0x1p26 - 1;
  isRare = isRare.apply<arith::OrIOp>(size + period > 0x1p1000);
  return callIfRare<arith::RemFOp>(isRare, rest.roundLike(x).withSignOf(x), x, y);
}

} // namespace faltung::cpu::functions
