#include "targets/cpu/codegen/ApproximateActivations.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <numbers>

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr int32_t mantissaBits = 23;
/// In a sum of this size the last place is worth one, so an addition rounds to an integer.
constexpr float rounder = 0x1.8p23f, exponentBias = 127;

/// For |x| <= 1/2, to 1e-7.
Numbers powerOfTwo(Numbers x) {
  return x.polynomial(
      {1.0f, 0.693147004f, 0.240222469f, 0.0555071086f, 0.00967129227f, 0.00132695318f});
}

/// 2^n from `rounder + exponentBias + n`. It is zero or infinite at the ends of the exponent's
/// range.
Numbers toPower(Numbers shifted) { return (shifted.toBits() << mantissaBits).fromBits(); }

Numbers overOnePlusExp(Numbers x) {
  // The first part is short enough that its product with any exponent is exact.
  constexpr float ln2High = 0.693145751953125f;
  constexpr auto ln2Low = static_cast<float>(std::numbers::ln2 - double{ln2High});
  // Halved, every finite power has an exponent.
  Numbers shifter = x.splat(rounder + exponentBias - 1);
  x = x.atLeast(-87.0f).atMost(89.5f);
  Numbers shifted = x.multiplyAdd(std::numbers::log2e_v<float>, shifter);
  Numbers n = shifted - shifter;
  Numbers rest = n.multiplyAdd(-ln2Low, n.multiplyAdd(-ln2High, x));
  Numbers value = rest.polynomial(
      {1.0f, 0.999999702f, 0.499991506f, 0.166676477f, 0.0418978743f, 0.00828973576f});
  return x.splat(0.5f) / value.multiplyAdd(toPower(shifted), 0.5f);
}

/// This is erfc(-x).
Numbers onePlusErf(Numbers x) {
  // Here the logarithm rounds to the lowest exponent, which makes a zero.
  Numbers size = x.abs().atMost(7.05f);
  // log2(erfc(size)) / size, fitted to the absolute error of erfc.
  Numbers slope =
      size.polynomial({-1.62790859f, -0.91841644f, -0.148481503f, 0.0282536447f, -0.000774811953f,
                       -0.00148919492f, 0.000445389043f, -4.53388129e-05f});
  Numbers shifted = slope.multiplyAdd(size, rounder + exponentBias);
  Numbers tail = powerOfTwo(slope.multiplyAdd(size, x.splat(rounder + exponentBias) - shifted)) *
                 toPower(shifted);
  return x.hasSignBit().select(tail, x.splat(2.0f) - tail);
}

/// The `Function` in `1 + Function(x)`, if nothing else reads it.
template <typename Function>
Function matchOnePlus(Value sum) {
  auto add = sum.getDefiningOp<arith::AddFOp>();
  if (!add || !isa<VectorType>(sum.getType()) || !getElementTypeOrSelf(sum).isF32())
    return nullptr;
  for (auto [one, other] : {std::pair(add.getLhs(), add.getRhs()), {add.getRhs(), add.getLhs()}})
    if (matchPattern(one, m_OneFloat()) && other.hasOneUse())
      return other.template getDefiningOp<Function>();
  return nullptr;
}

/// `chain` starts with the result and ends with the function.
void replace(ArrayRef<Operation *> chain, Numbers (*approximation)(Numbers)) {
  ImplicitLocOpBuilder builder(chain.front()->getLoc(), chain.front());
  chain.front()->getResult(0).replaceAllUsesWith(
      approximation(Numbers(builder, chain.back()->getOperand(0))));
  for (Operation *op : chain)
    op->erase();
}

} // namespace

Numbers scaledDecay(Numbers x, Numbers halvings) {
  Numbers bias = x.splat(exponentBias) - halvings;
  Numbers least = bias * -std::numbers::ln2_v<float>;
  x = (x < least).select(least, x);
  // The rounding of the factor shows only in results that are far below one.
  Numbers shifter = bias + rounder;
  Numbers shifted = x.multiplyAdd(std::numbers::log2e_v<float>, shifter);
  return powerOfTwo(x.multiplyAdd(std::numbers::log2e_v<float>, shifter - shifted)) *
         toPower(shifted);
}

void approximateActivations(Operation *root) {
  root->walk([](arith::AddFOp sum) {
    if (auto erf = matchOnePlus<math::ErfOp>(sum))
      replace({sum, erf}, onePlusErf);
  });
  root->walk([](arith::DivFOp quotient) {
    Value sum = quotient.getRhs();
    auto exp = matchOnePlus<math::ExpOp>(sum);
    if (exp && sum.hasOneUse() && matchPattern(quotient.getLhs(), m_OneFloat()))
      replace({quotient, sum.getDefiningOp(), exp}, overOnePlusExp);
  });
}

} // namespace faltung::cpu
