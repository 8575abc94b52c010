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

/// Winitzki's closed form, good to 2e-3, and then Halley's method, which triples the digits.
Value inverseErf(ScalarBuilder &b, const Elements &x) {
  auto number = [&](double value) { return b.floatLike(x[0], value); };
  auto add = [&](Value p, Value q) { return b.make<arith::AddFOp>(p, q); };
  auto subtract = [&](Value p, Value q) { return b.make<arith::SubFOp>(p, q); };
  auto multiply = [&](Value p, Value q) { return b.make<arith::MulFOp>(p, q); };
  auto divide = [&](Value p, Value q) { return b.make<arith::DivFOp>(p, q); };

  constexpr double shape = 0.147;
  Value target = b.make<math::AbsFOp>(x[0]);
  Value one = number(1);
  Value tail = subtract(one, target);
  Value logarithm = b.make<math::LogOp>(multiply(tail, add(one, target)));
  Value middle = multiply(logarithm, number(0.5));
  middle = add(middle, number(2 / (std::numbers::pi * shape)));
  Value square = multiply(middle, middle);
  Value root = b.make<math::SqrtOp>(subtract(square, divide(logarithm, number(shape))));
  root = b.make<math::SqrtOp>(subtract(root, middle));

  // Near zero that form cancels, and the first term of the series is as good a start.
  Value halfRootPi = number(0.5 / std::numbers::inv_sqrtpi);
  Value isCentral = b.compare(Floats::OLT, target, number(0.5));
  root = b.select(isCentral, multiply(target, halfRootPi), root);
  for (int step = 0, steps = x[0].getType().isF64() ? 3 : 2; step < steps; ++step) {
    Value central = subtract(b.make<math::ErfOp>(root), target);
    Value excess = b.select(isCentral, central, subtract(tail, b.make<math::ErfcOp>(root)));
    Value growth = b.make<math::ExpOp>(multiply(root, root));
    Value newton = multiply(multiply(excess, halfRootPi), growth);
    root = subtract(root, divide(newton, add(one, multiply(root, newton))));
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
