// The hyperbolic functions and their inverses, in forms that neither cancel nor overflow early.
#include "targets/cpu/codegen/functions/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace faltung::cpu::functions {
namespace {

/// From here on exp(-x) vanishes beside exp(x).
constexpr float steep = 64;
/// From here on 1 vanishes beside x.
constexpr double huge = 0x1p54;

/// exp(size) / 2 from exp(size - steep). That subtraction is exact, and the result overflows last.
Numbers halfExpFromShifted(Numbers shifted) { return shifted * (std::exp(double{steep}) / 2); }

/// log(1 + moderate), or log(2 x) for a huge x.
Numbers logOfSum(Numbers x, Numbers moderate) {
  Numbers isHuge = x > huge;
  Numbers value = log1p(isHuge.select(x, moderate));
  return isHuge.select(value + std::numbers::ln2, value);
}

} // namespace

Numbers sinh(Numbers x) {
  Numbers size = x.abs();
  Numbers isSteep = size > steep;
  Numbers less = expm1(isSteep.select(size - steep, size));
  Numbers power = less + 1.0;
  Numbers gentle = (less + less / power) * 0.5;
  return isSteep.select(halfExpFromShifted(power), gentle).withSignOf(x);
}

Numbers cosh(Numbers x) {
  Numbers size = x.abs();
  Numbers isSteep = size > steep;
  Numbers power = exp(isSteep.select(size - steep, size));
  Numbers gentle = power.multiplyAdd(0.5, x.splat(0.5) / power);
  return isSteep.select(halfExpFromShifted(power), gentle);
}

Numbers tanh(Numbers x) {
  Numbers less = expm1(x.abs().atMost(20) * 2.0);
  return (less / (less + 2.0)).withSignOf(x);
}

Numbers asinh(Numbers x) {
  Numbers size = x.abs();
  Numbers square = size * size;
  Numbers root = (square + 1.0).apply<math::SqrtOp>();
  return logOfSum(size, size + square / (root + 1.0)).withSignOf(x);
}

Numbers acosh(Numbers x) {
  Numbers less = x - 1.0;
  Numbers root = less.multiplyAdd(less, less + less).apply<math::SqrtOp>();
  Numbers value = logOfSum(x, less + root);
  return (x < 1.0).select(notANumber, value);
}

Numbers atanh(Numbers x) {
  Numbers size = x.abs();
  Numbers twice = size + size;
  return (log1p(twice / (-size + 1.0)) * 0.5).withSignOf(x);
}

} // namespace faltung::cpu::functions
