#include "graph/Expand.h"

#include "stablehlo/building/Formulas.h"
#include "stablehlo/ops/ChloOps.h"
#include "stablehlo/ops/UnaryOps.h"

#include "mlir/IR/TypeUtilities.h"

#include <limits>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// What `op` abbreviates, or null.
Value spellOut(Operation *op) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  OpBuilder builder(op);
  TensorBuilder b(builder, op->getLoc());
  Tensor x(b, op->getOperand(0));
  if (isa<chlo::SquareOp>(op))
    return x * x;
  if (auto constant = dyn_cast<chlo::ConstantLikeOp>(op)) {
    if (!isa<IntegerAttr, FloatAttr>(constant.getValue()))
      return {};
    auto value = DenseElementsAttr::get(constant.getType(), Attribute(constant.getValue()));
    return b.constant(value);
  }
  if (!isa<FloatType>(getElementTypeOrSelf(op->getOperand(0))))
    return {};
  if (isa<chlo::IsInfOp>(op))
    return equal(abs(x), infinity);
  if (isa<chlo::IsPosInfOp>(op))
    return equal(x, infinity);
  if (isa<chlo::IsNegInfOp>(op))
    return equal(x, -infinity);
  if (isa<chlo::ConjOp, RealOp>(op))
    return x;
  if (isa<ImagOp>(op))
    return fullLike(x, 0);
  return {};
}

} // namespace

LogicalResult expandAbbreviations(ModuleOp module) {
  module.getContext()->loadDialect<StablehloDialect>();
  module.walk([](Operation *op) {
    if (op->getNumOperands() != 1 || !hasStaticShapes(op))
      return;
    if (Value result = spellOut(op)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
  return success();
}

} // namespace faltung::graph
