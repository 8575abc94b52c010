// Both functions use their asymptotic series, which is exact in f64 from `shift` upwards. The
// recurrence of the gamma function reaches smaller arguments, and its reflection negative ones.
#include "graph/Expand.h"

#include "stablehlo/building/Formulas.h"
#include "stablehlo/ops/ChloOps.h"

#include "mlir/IR/TypeUtilities.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

using std::numbers::pi;

constexpr int shift = 10;

/// The Bernoulli numbers B2, B4, ...
constexpr std::array bernoulli = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                  5.0 / 66, -691.0 / 2730, 7.0 / 6};

/// The sum of B(n) / (divisor(n) * z^(n - 2)) over n = 2, 4, ...
Tensor series(Tensor z, double (*divisor)(double n)) {
  Tensor step = 1 / (z * z), sum = fullLike(z, 0);
  for (size_t k = bernoulli.size(); k > 0; --k)
    sum = sum * step + bernoulli[k - 1] / divisor(2.0 * static_cast<double>(k));
  return sum;
}

/// Pi times the distance from the nearest integer, which is exactly zero at a pole.
Tensor reducedAngle(Tensor x) { return (x - elementwise("round_nearest_even", {x})) * pi; }

Tensor logGamma(Tensor x) {
  Tensor y = select(x < 0, -x + 1, x);
  Tensor product = y;
  for (int k = 1; k < shift; ++k)
    product = product * (y + k);
  Tensor z = select(y < shift, y + shift, y);
  Tensor stirling = (z + -0.5) * (log(z) + -1) + (0.5 * std::log(2 * pi) - 0.5);
  stirling = stirling + series(z, [](double n) { return n * (n - 1); }) / z;
  Tensor ofY = select(y < shift, stirling - log(abs(product)), stirling);
  Tensor reflected = -log(abs(sin(reducedAngle(x))) / pi) - ofY;
  return select(equal(y, std::numeric_limits<double>::infinity()), y,
                select(x < 0, reflected, ofY));
}

Tensor digamma(Tensor x) {
  Tensor y = select(x < 0, -x + 1, x);
  Tensor z = y + shift;
  Tensor ofY = log(z) - (series(z, [](double n) { return n; }) / z + 0.5) / z;
  for (int k = shift - 1; k >= 0; --k)
    ofY = ofY - 1 / (y + k);
  Tensor angle = reducedAngle(x);
  Tensor result = select(x < 0, ofY - cos(angle) / sin(angle) * pi, ofY);
  return select((x < 0.5) & equal(angle, 0), std::numeric_limits<double>::quiet_NaN(), result);
}

} // namespace

LogicalResult expandGammaFunctions(ModuleOp module) {
  module.getContext()->loadDialect<StablehloDialect>();
  module.walk([](Operation *op) {
    if (!isa<chlo::LgammaOp, chlo::DigammaOp>(op) || !hasStaticShapes(op))
      return;
    OpBuilder builder(op);
    TensorBuilder b(builder, op->getLoc());
    Tensor x = b.convert(op->getOperand(0), builder.getF64Type());
    Tensor result = isa<chlo::LgammaOp>(op) ? logGamma(x) : digamma(x);
    op->getResult(0).replaceAllUsesWith(convert(result, getElementTypeOrSelf(op->getResult(0))));
    op->erase();
  });
  return success();
}

} // namespace faltung::graph
