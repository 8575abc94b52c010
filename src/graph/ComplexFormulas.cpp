#include "graph/ComplexFormulas.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

using Direction = ComparisonDirection;

Complex select(Tensor condition, Complex z, Complex w) {
  return {select(condition, z.re, w.re), select(condition, z.im, w.im)};
}

Complex realLike(Complex z, double number) { return {fullLike(z.re, number), fullLike(z.re, 0)}; }
Tensor isZero(Complex z) { return equal(z.re, 0) & equal(z.im, 0); }
Complex conjugate(Complex z) { return {z.re, -z.im}; }
Complex polar(Tensor radius, Tensor angle) { return {radius * cos(angle), radius * sin(angle)}; }

/// `scale * x`, but zero where `x` is, even if `scale` has overflowed.
Tensor scaleUnlessZero(Tensor scale, Tensor x) { return select(equal(x, 0), x, scale * x); }

Complex multiply(Complex z, Complex w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

/// Smith's method, which divides by the larger part of `w` first so that nothing overflows early.
Complex divide(Complex z, Complex w) {
  Tensor isSteep = abs(w.re) < abs(w.im);
  // Turning both by a right angle makes the real part the larger one.
  Complex top = select(isSteep, Complex{z.im, -z.re}, z);
  Complex bottom = select(isSteep, Complex{w.im, -w.re}, w);
  Tensor ratio = select(equal(bottom.im, 0), bottom.im, bottom.im / bottom.re);
  Tensor scale = bottom.re + bottom.im * ratio;
  return {(top.re + scaleUnlessZero(top.im, ratio)) / scale,
          (top.im - scaleUnlessZero(top.re, ratio)) / scale};
}

Complex exponential(Complex z) {
  Tensor radius = exp(z.re);
  return {radius * cos(z.im), scaleUnlessZero(radius, sin(z.im))};
}

Complex exponentialMinusOne(Complex z) {
  Tensor halfSine = sin(z.im * 0.5);
  return {expm1(z.re) * cos(z.im) - halfSine * halfSine * 2, scaleUnlessZero(exp(z.re), sin(z.im))};
}

Complex logarithm(Complex z) { return {log(magnitude(z)), atan2(z.im, z.re)}; }

Complex logarithmOfOnePlus(Complex z) {
  Complex plain = logarithm({z.re + 1, z.im});
  Tensor nearZero = log1p(z.re * (z.re + 2) + z.im * z.im) * 0.5;
  return {select(magnitude(z) < 0.5, nearZero, plain.re), plain.im};
}

Complex logistic(Complex z) {
  Complex decay = exponential({-z.re, -z.im});
  return divide(realLike(z, 1), {decay.re + 1, decay.im});
}

Complex power(Complex z, Complex w) {
  Complex general = exponential(multiply(w, logarithm(z)));
  return select(isZero(w), realLike(z, 1), select(isZero(z) & (w.re > 0), realLike(z, 0), general));
}

Complex squareRoot(Complex z) {
  Tensor larger = sqrt(abs(z.re) * 0.5 + magnitude(z) * 0.5);
  Tensor smaller = select(equal(z.im, 0), 0, abs(z.im) / (larger * 2));
  Complex root = select(z.re < 0, Complex{smaller, larger}, Complex{larger, smaller});
  // The total order tells -0 from 0, and with it the two sides of the branch cut.
  Tensor isBelow = compare(z.im, Direction::LT, 0, ComparisonType::TOTALORDER);
  return {root.re, select(isBelow, -root.im, root.im)};
}

Complex inverseSquareRoot(Complex z) { return divide(realLike(z, 1), squareRoot(z)); }

Complex cubeRoot(Complex z) { return polar(cbrt(magnitude(z)), atan2(z.im, z.re) / 3); }

Complex direction(Complex z) {
  Tensor length = magnitude(z);
  return select(isZero(z), z, Complex{z.re / length, z.im / length});
}

Complex hyperbolicSine(Complex z) {
  return {sinh(z.re) * cos(z.im), scaleUnlessZero(cosh(z.re), sin(z.im))};
}

Complex hyperbolicCosine(Complex z) {
  return {cosh(z.re) * cos(z.im), scaleUnlessZero(sinh(z.re), sin(z.im))};
}

Complex hyperbolicTangent(Complex z) {
  Tensor stretch = sinh(z.re), cosine = cos(z.im);
  Tensor bottom = stretch * stretch + cosine * cosine;
  // Beyond 20 the real part is ±1 to the last bit, and its formula would go on to overflow.
  return {select(abs(z.re) > 20, sign(z.re), stretch * cosh(z.re) / bottom),
          sin(z.im) * cosine / bottom};
}

Complex swapParts(Complex z) { return {z.im, z.re}; }
Complex sine(Complex z) { return swapParts(hyperbolicSine(swapParts(z))); }
Complex cosine(Complex z) { return conjugate(hyperbolicCosine(swapParts(z))); }
Complex tangent(Complex z) { return swapParts(hyperbolicTangent(swapParts(z))); }

// Kahan's formulas, in which products of square roots put each branch cut on its proper side.
Complex arcSine(Complex z) {
  Complex below = squareRoot({-z.re + 1, -z.im}), above = squareRoot({z.re + 1, z.im});
  return {atan2(z.re, multiply(below, above).re), asinh(multiply(conjugate(below), above).im)};
}

Complex arcCosine(Complex z) {
  Complex below = squareRoot({-z.re + 1, -z.im}), above = squareRoot({z.re + 1, z.im});
  return {atan2(below.re, above.re) * 2, asinh(multiply(conjugate(above), below).im)};
}

Complex areaCosine(Complex z) {
  Complex below = squareRoot({z.re - 1, z.im}), above = squareRoot({z.re + 1, z.im});
  return {asinh(multiply(conjugate(below), above).re), atan2(below.im, above.re) * 2};
}

Complex areaTangent(Complex z) {
  Complex above = logarithmOfOnePlus(z), below = logarithmOfOnePlus({-z.re, -z.im});
  return {(above.re - below.re) * 0.5, (above.im - below.im) * 0.5};
}

Complex areaSine(Complex z) { return swapParts(arcSine(swapParts(z))); }
Complex arcTangent(Complex z) { return swapParts(areaTangent(swapParts(z))); }

Complex maximum(Complex z, Complex w) { return select(compare(z, Direction::GE, w), z, w); }
Complex minimum(Complex z, Complex w) { return select(compare(z, Direction::LE, w), z, w); }

} // namespace

Tensor magnitude(Complex z) {
  Tensor x = abs(z.re), y = abs(z.im);
  Tensor larger = max(x, y);
  Tensor ratio = select(equal(x, y), 1, min(x, y) / larger);
  return larger * sqrt(ratio * ratio + 1);
}

Tensor compare(Complex z, Direction direction, Complex w) {
  return select(equal(z.re, w.re), compare(z.im, direction, w.im), compare(z.re, direction, w.re));
}

std::optional<Complex> applyComplexFormula(StringRef name, ArrayRef<Complex> operands) {
  auto unary = llvm::StringSwitch<Complex (*)(Complex)>(name)
                   .Case("stablehlo.cbrt", cubeRoot)
                   .Case("stablehlo.cosine", cosine)
                   .Case("stablehlo.exponential", exponential)
                   .Case("stablehlo.exponential_minus_one", exponentialMinusOne)
                   .Case("stablehlo.log", logarithm)
                   .Case("stablehlo.log_plus_one", logarithmOfOnePlus)
                   .Case("stablehlo.logistic", logistic)
                   .Case("stablehlo.rsqrt", inverseSquareRoot)
                   .Case("stablehlo.sign", direction)
                   .Case("stablehlo.sine", sine)
                   .Case("stablehlo.sqrt", squareRoot)
                   .Cases({"stablehlo.tan", "chlo.tan"}, tangent)
                   .Case("stablehlo.tanh", hyperbolicTangent)
                   .Case("chlo.acos", arcCosine)
                   .Case("chlo.acosh", areaCosine)
                   .Case("chlo.asin", arcSine)
                   .Case("chlo.asinh", areaSine)
                   .Case("chlo.atan", arcTangent)
                   .Case("chlo.atanh", areaTangent)
                   .Case("chlo.conj", conjugate)
                   .Case("chlo.cosh", hyperbolicCosine)
                   .Case("chlo.sinh", hyperbolicSine)
                   .Default(nullptr);
  if (unary)
    return unary(operands[0]);
  auto binary = llvm::StringSwitch<Complex (*)(Complex, Complex)>(name)
                    .Case("stablehlo.divide", divide)
                    .Case("stablehlo.maximum", maximum)
                    .Case("stablehlo.minimum", minimum)
                    .Case("stablehlo.multiply", multiply)
                    .Case("stablehlo.power", power)
                    .Default(nullptr);
  if (binary)
    return binary(operands[0], operands[1]);
  if (name == "stablehlo.clamp")
    return minimum(maximum(operands[1], operands[0]), operands[2]);
  return std::nullopt;
}

} // namespace faltung::graph
