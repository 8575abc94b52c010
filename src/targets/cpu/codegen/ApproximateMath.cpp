// Each polynomial is the minimax fit of the result's relative error on the interval named beside
// it, with its coefficients rounded to f32 one at a time and the rest fitted again.
#include "targets/cpu/codegen/ApproximateMath.h"

#include "targets/cpu/codegen/Numbers.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr int32_t mantissaBits = 23;
constexpr int32_t exponentBias = 127;
constexpr float infinity = std::numeric_limits<float>::infinity();
/// ln 2 in two parts. The first is short enough that its product with any exponent is exact.
constexpr float ln2High = 0.693145751953125f;
constexpr float ln2Low = static_cast<float>(std::numbers::ln2 - double{ln2High});

/// x = n ln 2 + rest, with |rest| <= ln 2 / 2. The low bits of `exponent` hold n + bias.
struct Reduced {
  Numbers exponent;
  Numbers rest;
};

Reduced reduce(Numbers x, int32_t bias) {
  // In a sum of this size the last place is worth one, so the addition rounds to an integer.
  float shifter = 0x1.8p23f + static_cast<float>(bias);
  Numbers shifted = x.multiplyAdd(std::numbers::log2e_v<float>, shifter);
  Numbers n = shifted - shifter;
  return {shifted.toBits(), n.multiplyAdd(-ln2Low, n.multiplyAdd(-ln2High, x))};
}

/// (exp(r) - 1 - r) / r^2 for |r| <= 0.3467
Numbers expTail(Numbers r) {
  return r.polynomial({0.49999997f, 0.166665465f, 0.0416674353f, 0.00836625881f, 0.00138706458f});
}

/// exp(rest) 2^n, given a doubled bias. Two factors reach the subnormals and infinity.
Numbers scaleExp(Reduced x) {
  Numbers value = expTail(x.rest).multiplyAdd(x.rest, 1.0f).multiplyAdd(x.rest, 1.0f);
  Numbers half = x.exponent >> 1;
  value = value * (half << mantissaBits).fromBits();
  return value * ((x.exponent - half) << mantissaBits).fromBits();
}

Numbers exp(Numbers x) {
  return scaleExp(reduce(x.atLeast(-105.0f).atMost(89.0f), 2 * exponentBias));
}

/// (exp(x) - 1) / 2 for -20 <= x <= 89. Halved, the power of two is always finite.
Numbers halfExpm1(Numbers x) {
  auto [exponent, rest] = reduce(x, exponentBias - 1);
  Numbers scale = (exponent << mantissaBits).fromBits();
  Numbers small = expTail(rest);
  small = small.multiplyAdd(rest * rest, rest);
  return small.multiplyAdd(scale, scale - 0.5f);
}

Numbers expm1(Numbers x) {
  Numbers value = halfExpm1(x.atLeast(-20.0f).atMost(89.0f)) * 2.0f;
  return (x.abs() < 0x1p-25f).select(x, value);
}

Numbers tanh(Numbers x) {
  Numbers half = halfExpm1(x.abs().atMost(10.0f) * 2.0f);
  return (half / (half + 1.0f)).withSignOf(x);
}

Numbers log(Numbers x) {
  Numbers isSubnormal = x < std::numeric_limits<float>::min();
  Numbers bits = isSubnormal.select(x * 0x1p23f, x).toBits();
  // x = 2^n (1 + f), with 1 + f between the square roots of 1/2 and 2.
  Numbers exponent =
      (bits - std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2)) >> mantissaBits;
  Numbers f = (bits - (exponent << mantissaBits)).fromBits() - 1.0f;
  Numbers n = isSubnormal.select(exponent - mantissaBits, exponent).convertToFloat();
  // (log(1 + f) - f) / f^2
  Numbers tail = f.polynomial({-0.499999881f, 0.333333254f, -0.250016004f, 0.20002f, -0.166087627f,
                               0.14181219f, -0.132446885f, 0.129084989f, -0.0762286186f});
  Numbers value = (tail * f).multiplyAdd(f, n * ln2Low);
  value = n.multiplyAdd(ln2High, value + f);
  value = (x < infinity).select(value, x);
  value = (x < 0.0f).select(std::numeric_limits<float>::quiet_NaN(), value);
  return x.equals(0.0f).select(-infinity, value);
}

Numbers log1p(Numbers x) {
  Numbers sum = x + 1.0f;
  Numbers value = log(sum);
  // What rounding took from the sum, times the slope of the logarithm.
  Numbers corrected = value + (x - (sum - 1.0f)) / sum;
  value = (value.abs() < infinity).select(corrected, value);
  return sum.equals(1.0f).select(x, value);
}

Numbers erf(Numbers x) {
  // erf(x) / x in x^2, for |x| <= 1
  Numbers near = (x * x).polynomial({1.12837911f, -0.376122206f, 0.112789981f, -0.0266622603f,
                                     0.00482488796f, -0.000482092408f, -2.66679926e-05f}) *
                 x;
  // log(erfc(x)) in x - 1, for 1 <= x <= 4
  Numbers size = x.abs();
  Numbers logarithm = (size.atMost(4.0f) - 1.0f)
                          .polynomial({-1.84960556f, -2.63896275f, -0.843173623f, -0.0412519723f,
                                       0.00942699891f, -0.00145654264f, 8.23632436e-05f});
  Numbers complement = scaleExp(reduce(logarithm, 2 * exponentBias));
  Numbers far = (-complement + 1.0f).withSignOf(x);
  return (size < 1.0f).select(near, far);
}

Numbers erfc(Numbers x) {
  Numbers size = x.abs().atMost(10.2f);
  // The rounding error of the square matters in the exponent. Twelve bits square exactly.
  Numbers square = size * size;
  Numbers high = (size.toBits() & ~0xfff).fromBits();
  Numbers error = high.multiplyAdd(high, -square);
  Numbers low = size - high;
  error = low.multiplyAdd(size + high, error);
  Reduced exponent = reduce(-square, 2 * exponentBias);
  exponent.rest = exponent.rest - error;

  // erfc(x) exp(x^2) / t in t - 1/2, where t = 2 / (x + 2), for 0 <= x <= 10.2
  Numbers two = x.splat(2.0f);
  Numbers t = two / (size + 2.0f);
  Numbers factor = (t - 0.5f).polynomial({0.510791361f, 0.68716085f, 0.558942735f, 0.145747066f,
                                          -0.172015652f, -0.103013687f, 0.0973151177f,
                                          0.0467830226f, -0.0675645322f, 0.0113474112f}) *
                   t;
  Numbers value = factor * scaleExp(exponent);
  value = (x < 0.0f).select(two - value, value);
  return x.equals(0.0f).select(1.0f, value);
}

using Approximation = Numbers (*)(Numbers);

Approximation findApproximation(Operation *op) {
  return llvm::TypeSwitch<Operation *, Approximation>(op)
      .Case([](math::ExpOp) -> Approximation { return exp; })
      .Case([](math::ExpM1Op) -> Approximation { return expm1; })
      .Case([](math::TanhOp) -> Approximation { return tanh; })
      .Case([](math::LogOp) -> Approximation { return log; })
      .Case([](math::Log1pOp) -> Approximation { return log1p; })
      .Case([](math::ErfOp) -> Approximation { return erf; })
      .Case([](math::ErfcOp) -> Approximation { return erfc; })
      .Default([](Operation *) { return nullptr; });
}

} // namespace

void approximateMath(Operation *root) {
  root->walk([](Operation *op) {
    Approximation approximation = findApproximation(op);
    if (!approximation || !getElementTypeOrSelf(op->getResult(0)).isF32())
      return;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Value x = op->getOperand(0);
    bool isScalar = !isa<VectorType>(x.getType());
    if (isScalar)
      x = vector::BroadcastOp::create(builder, VectorType::get(1, x.getType()), x);
    Value result = approximation(Numbers(builder, x));
    if (isScalar)
      result = vector::ExtractOp::create(builder, result, int64_t{0});
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
}

} // namespace faltung::cpu
