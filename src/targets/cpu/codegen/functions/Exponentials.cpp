// Exponentials, logarithms and the error function, mostly of f64. Before AVX-512, vectors of i64
// have no signed shift and no conversion to floats, so neither is used.
#include "targets/cpu/codegen/functions/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <bit>
#include <numbers>

using namespace mlir;

namespace faltung::cpu::functions {
namespace {

constexpr int32_t mantissaBits = 52;
constexpr int32_t exponentBias = 1023;
/// ln 2 in two parts. The first is short enough that its product with any exponent is exact.
constexpr double ln2High = 0x1.62e42feep-1;
constexpr double ln2Low = 0x1.a39ef35793c76p-33;

/// x = n ln 2 + rest, with |rest| <= ln 2 / 2. The low bits of `exponent` hold n + bias.
struct Reduced {
  Numbers exponent;
  Numbers rest;
};

Reduced reduce(Numbers x, int32_t bias) {
  Numbers shifted = x.multiplyAdd(std::numbers::log2e, shifter + bias);
  Numbers n = shifted - (shifter + bias);
  return {shifted.toBits(), n.multiplyAdd(-ln2Low, n.multiplyAdd(-ln2High, x))};
}

/// exp(r) - 1
Numbers expm1OfRest(Numbers r) {
  // (exp(r) - 1 - r) / r^2 for |r| <= 0.3467
  Numbers tail = r.longPolynomial(
      {0.5, 0.1666666666666667, 0.04166666666666667, 0.00833333333332612, 0.0013888888888883737,
       0.00019841269874873975, 2.480158732558584e-05, 2.755725533255441e-06, 2.7557273594799413e-07,
       2.510524515390137e-08, 2.0914707069612355e-09});
  return tail.multiplyAdd(r * r, r);
}

/// value 2^n, given n and a doubled bias. Two factors reach the subnormals and infinity.
Numbers scale(Numbers value, Numbers exponent) {
  int32_t shift = value.isDouble() ? mantissaBits : 23;
  Numbers half = exponent.apply<arith::ShRUIOp>(1);
  value = value * (half << shift).fromBits();
  return value * ((exponent - half) << shift).fromBits();
}

Numbers expOf(Reduced x) { return scale(expm1OfRest(x.rest) + 1.0, x.exponent); }

/// The variable of the polynomials for erfc.
Numbers compress(Numbers size) { return size.splat(4.0) / (size + 4.0); }

} // namespace

Numbers exp(Numbers x) {
  if (!x.isDouble())
    return x.apply<math::ExpOp>();
  return expOf(reduce(x.atLeast(-750).atMost(710), 2 * exponentBias));
}

Numbers expm1(Numbers x) {
  if (!x.isDouble())
    return x.apply<math::ExpM1Op>();
  // Halved, the power of two is always finite.
  auto [exponent, rest] = reduce(x.atLeast(-40).atMost(710), exponentBias - 1);
  Numbers power = (exponent << mantissaBits).fromBits();
  Numbers value = expm1OfRest(rest).multiplyAdd(power, power - 0.5) * 2.0;
  return (x.abs() < 0x1p-54).select(x, value);
}

Numbers exp2(Numbers x) {
  x = x.isDouble() ? x.atLeast(-1080).atMost(1025) : x.atLeast(-152).atMost(129);
  double offset = x.isDouble() ? shifter + 2 * exponentBias : 0x1.8p23 + 2 * 127;
  Numbers shifted = x + offset;
  Numbers rest = x - (shifted - offset);
  if (x.isDouble())
    return expOf({shifted.toBits(), rest * std::numbers::ln2});
  // (2^r - 1) / r for |r| <= 1/2
  Numbers slope = rest.polynomial({std::numbers::ln2_v<float>, 0.2402265f, 0.05550357f,
                                   0.009618083f, 0.0013390863f, 0.00015453163f});
  return scale(slope.multiplyAdd(rest, 1.0), shifted.toBits());
}

Numbers log(Numbers x) {
  if (!x.isDouble())
    return x.apply<math::LogOp>();
  Numbers isSubnormal = x < std::numeric_limits<double>::min();
  Numbers bits = isSubnormal.select(x * 0x1p52, x).toBits();
  // x = 2^n (1 + f), with 1 + f between the square roots of 1/2 and 2.
  constexpr auto least = std::bit_cast<int64_t>(std::numbers::sqrt2 / 2);
  bits = bits + (std::bit_cast<int64_t>(1.0) - least);
  Numbers f = ((bits & ((int64_t{1} << mantissaBits) - 1)) + least).fromBits() - 1.0;
  Numbers n =
      (bits.apply<arith::ShRUIOp>(mantissaBits) + std::bit_cast<int64_t>(shifter)).fromBits();
  n = n -
      isSubnormal.select(shifter + exponentBias + mantissaBits, x.splat(shifter + exponentBias));

  // log(1 + f) = 2 atanh(s) = f - s (f - tail), since 2 s = f - s f.
  Numbers s = f / (f + 2.0);
  Numbers square = s * s;
  // (2 atanh(s) / s - 2) / s^2 in s^2, for |s| <= 0.1716
  Numbers tail = square.longPolynomial({0.666666666666667, 0.3999999999989931, 0.2857142862606338,
                                        0.22222211120449298, 0.1818289017031397,
                                        0.15331686868638428, 0.14616878919029822});
  Numbers value = tail.multiplyAdd(square, -f).multiplyAdd(s, n * ln2Low);
  value = n.multiplyAdd(ln2High, value + f);
  value = (x < infinity).select(value, x);
  value = (x < 0.0).select(notANumber, value);
  return x.equals(0.0).select(-infinity, value);
}

Numbers log1p(Numbers x) {
  if (!x.isDouble())
    return x.apply<math::Log1pOp>();
  Numbers sum = x + 1.0;
  Numbers value = log(sum);
  // What rounding took from the sum, times the slope of the logarithm.
  Numbers corrected = value + (x - (sum - 1.0)) / sum;
  value = (value.abs() < infinity).select(corrected, value);
  return sum.equals(1.0).select(x, value);
}

Numbers pow(Numbers x, Numbers y) {
  Numbers size = x.abs();
  // In f64, whole powers come out exact.
  Numbers logarithm = log(size.convertToDouble());
  Numbers value = exp(logarithm * y.convertToDouble()).roundLike(x);
  value = (size.equals(1.0) & y.abs().equals(infinity)).select(1.0, value);

  Numbers isWhole = y.apply<math::FloorOp>().equals(y);
  Numbers half = y * 0.5;
  Numbers isOdd = isWhole & (half.apply<math::FloorOp>() < half);
  value = isOdd.select(value.withSignOf(x), value);
  Numbers isNegative = x < 0.0;
  value = (isNegative & (size < infinity)).select(isWhole.select(value, notANumber), value);
  value = x.equals(1.0).select(1.0, value);
  return y.equals(0.0).select(1.0, value);
}

Numbers erf(Numbers x) {
  // erf(x) / x in x^2, for |x| <= 1
  Numbers near = (x * x).longPolynomial(
                     {2 * std::numbers::inv_sqrtpi, -0.37612638903183543, 0.11283791670945006,
                      -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                      0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
                      -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10}) *
                 x;
  Numbers size = x.abs().atMost(6);
  Numbers t = compress(size);
  // erfc(x) exp(x^2) / t in t - 1/2, for 1 <= x <= 6
  Numbers factor =
      (t - 0.5).longPolynomial({0.2739989152501227, 0.4882743645404289, 0.7732087022655031,
                                1.0817076626391708, 1.3234063513354486, 1.3920874946280488,
                                1.222104286555233, 0.8438419355480515, 0.3911660828832502,
                                0.03597366041202874, -0.11629449452339014, -0.09183148915995584,
                                -0.0016064563526957882, 0.043497823984096934}) *
      t;
  auto [exponent, rest] = reduce(-(size * size), exponentBias);
  factor = factor * (exponent << mantissaBits).fromBits();
  Numbers complement = expm1OfRest(rest).multiplyAdd(factor, factor);
  Numbers far = (-complement + 1.0).withSignOf(x);
  return (size < 1.0).select(near, far);
}

Numbers erfc(Numbers x) {
  Numbers size = x.abs().atMost(27.3f);
  // The rounding error of the square matters in the exponent. 26 bits square exactly.
  Numbers square = size * size;
  Numbers high = (size.toBits() & -(int64_t{1} << 27)).fromBits();
  Numbers error = high.multiplyAdd(high, -square);
  Numbers low = size - high;
  error = low.multiplyAdd(size + high, error);
  Reduced exponent = reduce(-square, 2 * exponentBias);
  exponent.rest = exponent.rest - error;

  Numbers t = compress(size);
  // erfc(x) exp(x^2) / t in t - 3/8, for 0 <= x <= 27.3
  Numbers factor = (t - 0.375).longPolynomial(
                       {0.2232181920239476,    0.33683474298747745,    0.46842404094441076,
                        0.5963390816783745,    0.6885652585990106,     0.7114571606743543,
                        0.6442430131028367,    0.49321689429734955,    0.29625644070992146,
                        0.11080303702219817,   -0.012090059790449519,  -0.0535815986727581,
                        -0.034864428829989004, 0.0004745970670389985,  0.01733425883384084,
                        0.00983440103079607,   -0.0031688741635787455, -0.0082627630399072,
                        -0.004682966784754311, 0.014229059123478115,   -0.008494828001089156,
                        0.0017267579849875286}) *
                   t;
  Numbers value = scale(expm1OfRest(exponent.rest).multiplyAdd(factor, factor), exponent.exponent);
  value = (x < 0.0).select(-value + 2.0, value);
  return x.equals(0.0).select(1.0, value);
}

} // namespace faltung::cpu::functions
