// The inverses of the trigonometric functions, each as the angle of a point.
#include "targets/cpu/codegen/functions/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace faltung::cpu::functions {
namespace {

using std::numbers::pi;

/// For 0 <= t <= 1.
Numbers angleOfSlope(Numbers t) {
  Numbers square = t * t;
  // (atan(t) / t - 1) / t^2 in t^2
  Numbers tail =
      t.isDouble()
          ? square.longPolynomial(
                {-0.3333333333333333,    0.19999999999999554,   -0.14285714285648404,
                 0.11111111107234799,    -0.09090908969557403,  0.07692305354678655,
                 -0.06666636435777692,   0.05882074956371294,   -0.05261265735709454,
                 0.04752086773576656,    -0.04308119655330471,  0.03872640214042632,
                 -0.033750132001619734,  0.027567942297344678,  -0.020238706986393514,
                 0.012756172907694298,   -0.006575683344151699, 0.002622977891906089,
                 -0.0007518472526973822, 0.0001368724853148122, -1.1832505417555692e-05})
          : square.longPolynomial({-0.3333333, 0.1999974, -0.14278568, 0.110337645, -0.0865688,
                                   0.06250169, -0.03587154, 0.013507771, -0.0023869972});
  return (tail * square).multiplyAdd(t, t);
}

/// Of a point with no negative coordinate. Only if `mayTie` can both be zero or infinite.
Numbers angleInQuadrant(Numbers y, Numbers x, bool mayTie = false) {
  Numbers isSteep = y > x;
  Numbers lesser = isSteep.select(x, y);
  Numbers slope = lesser / isSteep.select(y, x);
  if (mayTie) {
    Numbers tied = x.equals(0.0).select(x, 1.0);
    slope = x.equals(y).select(tied, slope);
  }
  Numbers angle = angleOfSlope(slope);
  return isSteep.select(-angle + pi / 2, angle);
}

Numbers mirrorIfNegative(Numbers angle, Numbers x) {
  return x.hasSignBit().select(-angle + pi, angle);
}

/// sqrt(1 - x^2)
Numbers otherLeg(Numbers x) {
  Numbers more = x + 1.0;
  return ((-x + 1.0) * more).apply<math::SqrtOp>();
}

} // namespace

Numbers asin(Numbers x) {
  Numbers size = x.abs();
  return angleInQuadrant(size, otherLeg(size)).withSignOf(x);
}

Numbers acos(Numbers x) {
  Numbers size = x.abs();
  return mirrorIfNegative(angleInQuadrant(otherLeg(size), size), x);
}

Numbers atan(Numbers x) {
  Numbers size = x.abs();
  return angleInQuadrant(size, x.splat(1.0)).withSignOf(x);
}

Numbers atan2(Numbers y, Numbers x) {
  Numbers height = y.abs();
  return mirrorIfNegative(angleInQuadrant(height, x.abs(), /*mayTie=*/true), x).withSignOf(y);
}

} // namespace faltung::cpu::functions
