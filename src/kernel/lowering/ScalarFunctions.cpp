// Mathematical functions of single elements.
#include "kernel/lowering/Rules.h"

#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ChloOps.h"
#include "stablehlo/ops/UnaryOps.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>
#include <numbers>

using namespace mlir;

namespace faltung::kernel {
namespace {

using Floats = arith::CmpFPredicate;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <typename Op>
Value unary(ScalarBuilder &b, const Elements &x) {
  return b.make<Op>(x[0]);
}

Value logistic(ScalarBuilder &b, const Elements &x) {
  Value one = b.floatLike(x[0], 1);
  Value decay = b.make<math::ExpOp>(b.make<arith::NegFOp>(x[0]));
  return b.make<arith::DivFOp>(one, b.make<arith::AddFOp>(one, decay));
}

Value isFinite(ScalarBuilder &b, const Elements &x) {
  Value magnitude = b.make<math::AbsFOp>(x[0]);
  return b.compare(Floats::OLT, magnitude, b.floatLike(x[0], infinity));
}

/// erfinv(x) / x is smooth in w = -log(1 - x^2). Two Chebyshev fits of it are good for f32, and a
/// step of Halley's method triples the digits.
Value inverseErf(ScalarBuilder &b, const Elements &x) {
  auto number = [&](double value) { return b.floatLike(x[0], value); };
  auto add = [&](Value p, Value q) { return b.make<arith::AddFOp>(p, q); };
  auto subtract = [&](Value p, Value q) { return b.make<arith::SubFOp>(p, q); };
  auto multiply = [&](Value p, Value q) { return b.make<arith::MulFOp>(p, q); };
  auto polynomial = [&](Value variable, ArrayRef<double> coefficients) {
    Value sum = number(coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = add(multiply(sum, variable), number(coefficient));
    return sum;
  };

  Value target = b.make<math::AbsFOp>(x[0]);
  Value one = number(1);
  Value tail = subtract(one, target);
  Value w = b.make<arith::NegFOp>(b.make<math::LogOp>(multiply(tail, add(one, target))));
  Value near =
      polynomial(subtract(w, number(2.5)),
                 {1.50140936, 0.2466402791, -0.004177392875, -0.001252726392, 0.0002183493862,
                  -4.972419689e-6, -3.463985268e-6, 4.68131348e-7, 2.33359672e-8, -8.931925969e-9});
  Value far =
      polynomial(subtract(b.make<math::SqrtOp>(w), number(4)),
                 {3.839783908, 1.009492801, 0.001257323408, -0.0008652225082, 0.0003302942355,
                  -0.0001273858087, 4.310564014e-5, -2.159534607e-5, 2.606932923e-5,
                  -1.540427802e-5, 1.349289063e-6, 1.57676109e-6, -3.8192106e-7});
  Value root = multiply(target, b.select(b.compare(Floats::OLT, w, number(5)), near, far));

  if (x[0].getType().isF64()) {
    Value isCentral = b.compare(Floats::OLT, target, number(0.5));
    Value central = subtract(b.make<math::ErfOp>(root), target);
    Value excess = b.select(isCentral, central, subtract(tail, b.make<math::ErfcOp>(root)));
    Value growth = b.make<math::ExpOp>(multiply(root, root));
    Value newton = multiply(multiply(excess, number(0.5 / std::numbers::inv_sqrtpi)), growth);
    root = subtract(root, b.make<arith::DivFOp>(newton, add(one, multiply(root, newton))));
  }
  Value isPole = b.compare(Floats::OEQ, target, one);
  return b.make<math::CopySignOp>(b.select(isPole, number(infinity), root), x[0]);
}

} // namespace

void addFunctionRules(Rules &rules) {
  using namespace stablehlo;
  rules.addArithmetic<CbrtOp>(unary<math::CbrtOp>);
  rules.addArithmetic<CeilOp>(unary<math::CeilOp>);
  rules.addArithmetic<ClzOp>(unary<math::CountLeadingZerosOp>);
  rules.addArithmetic<CosineOp>(unary<math::CosOp>);
  rules.addArithmetic<ExpOp>(unary<math::ExpOp>);
  rules.addArithmetic<Expm1Op>(unary<math::ExpM1Op>);
  rules.addArithmetic<FloorOp>(unary<math::FloorOp>);
  rules.addArithmetic<IsFiniteOp>(isFinite);
  rules.addArithmetic<Log1pOp>(unary<math::Log1pOp>);
  rules.addArithmetic<LogOp>(unary<math::LogOp>);
  rules.addArithmetic<LogisticOp>(logistic);
  rules.addArithmetic<PopulationCountOp>(unary<math::CtPopOp>);
  rules.addArithmetic<RoundNearestEvenOp>(unary<math::RoundEvenOp>);
  rules.addArithmetic<RoundOp>(unary<math::RoundOp>);
  rules.addArithmetic<RsqrtOp>(unary<math::RsqrtOp>);
  rules.addArithmetic<SineOp>(unary<math::SinOp>);
  rules.addArithmetic<SqrtOp>(unary<math::SqrtOp>);
  rules.addArithmetic<TanOp>(unary<math::TanOp>);
  rules.addArithmetic<TanhOp>(unary<math::TanhOp>);
  rules.addArithmetic<Atan2Op>(
      [](ScalarBuilder &b, const Elements &x) { return b.make<math::Atan2Op>(x[0], x[1]); });

  rules.addArithmetic<chlo::AcosOp>(unary<math::AcosOp>);
  rules.addArithmetic<chlo::AcoshOp>(unary<math::AcoshOp>);
  rules.addArithmetic<chlo::AsinOp>(unary<math::AsinOp>);
  rules.addArithmetic<chlo::AsinhOp>(unary<math::AsinhOp>);
  rules.addArithmetic<chlo::AtanOp>(unary<math::AtanOp>);
  rules.addArithmetic<chlo::AtanhOp>(unary<math::AtanhOp>);
  rules.addArithmetic<chlo::CoshOp>(unary<math::CoshOp>);
  rules.addArithmetic<chlo::ErfInvOp>(inverseErf);
  rules.addArithmetic<chlo::ErfOp>(unary<math::ErfOp>);
  rules.addArithmetic<chlo::ErfcOp>(unary<math::ErfcOp>);
  rules.addArithmetic<chlo::SinhOp>(unary<math::SinhOp>);
  rules.addArithmetic<chlo::TanOp>(unary<math::TanOp>);
}

} // namespace faltung::kernel
