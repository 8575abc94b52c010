// The arithmetic of Evaluator.h, rounded and wrapped as a kernel would.
#include "graph/shapes/EvaluateSizes.h"
#include "onnx/import/Evaluator.h"
#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/UnaryOps.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Number rounded(Number value, FloatType type) {
  if (type.isF32())
    return static_cast<float>(value);
  APFloat result(static_cast<double>(value));
  bool isInexact = false;
  result.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven, &isInexact);
  return FloatAttr::getValueAsDouble(result);
}

Number wrapped(__int128 value, Type type) {
  if (type.isInteger(1))
    return value != 0;
  APInt bits = APInt(64, static_cast<uint64_t>(value)).trunc(bitWidthOf(type));
  return type.isUnsignedInteger() ? static_cast<Number>(bits.getZExtValue())
                                  : static_cast<Number>(bits.getSExtValue());
}

std::optional<Number> converted(Number value, Type type) {
  if (type.isInteger(1))
    return value != 0;
  value = std::trunc(value) + 0;
  return value >= lowestOf(type) && value <= highestOf(type) ? std::optional(value) : std::nullopt;
}

bool compare(ComparisonDirection direction, double x, double y) {
  using enum ComparisonDirection;
  if (x == y)
    return direction == EQ || direction == GE || direction == LE;
  if (x < y)
    return direction == NE || direction == LT || direction == LE;
  return direction == NE || (x > y && (direction == GT || direction == GE));
}

std::optional<double> evaluateFloat(Operation *op, double x, double y) {
  bool hasNan = std::isnan(x) || std::isnan(y);
  // clang-format off
  if (isa<AddOp>(op)) return x + y;
  if (isa<SubtractOp>(op)) return x - y;
  if (isa<MulOp>(op)) return x * y;
  if (isa<DivOp>(op)) return x / y;
  if (isa<RemOp>(op)) return std::fmod(x, y);
  if (isa<PowOp>(op)) return std::pow(x, y);
  if (isa<MaxOp>(op)) return hasNan ? x + y : std::max(x, y);
  if (isa<MinOp>(op)) return hasNan ? x + y : std::min(x, y);
  if (isa<NegOp>(op)) return -x;
  if (isa<AbsOp>(op)) return std::abs(x);
  if (isa<SignOp>(op)) return x == 0 || hasNan ? x : std::copysign(1, x);
  if (isa<FloorOp>(op)) return std::floor(x);
  if (isa<CeilOp>(op)) return std::ceil(x);
  if (isa<RoundNearestEvenOp>(op)) return std::nearbyint(x);
  if (isa<SqrtOp>(op)) return std::sqrt(x);
  if (isa<RsqrtOp>(op)) return 1 / std::sqrt(x);
  if (isa<ExpOp>(op)) return std::exp(x);
  if (isa<LogOp>(op)) return std::log(x);
  // clang-format on
  return std::nullopt;
}

std::optional<__int128> evaluateInteger(Operation *op, ArrayRef<Number> operands) {
  SmallVector<__int128, 3> x(
      llvm::map_range(operands, [](Number value) { return static_cast<__int128>(value); }));
  if (!isa<PowOp>(op) || x[1] < 0)
    return graph::evaluateIntegerElement(op, x);
  uint64_t power = 1;
  for (auto base = static_cast<uint64_t>(x[0]); x[1] > 0; x[1] /= 2, base *= base)
    power *= x[1] % 2 != 0 ? base : 1;
  return power;
}

} // namespace

std::optional<Number> evaluateElement(Operation *op, ArrayRef<Number> operands) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto real = dyn_cast<FloatType>(type);
  if (isa<SelectOp>(op))
    return operands[operands[0] != 0 ? 1 : 2];
  if (isa<ConvertOp>(op) && real)
    return rounded(operands[0], real);
  if (!isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)))) {
    std::optional<__int128> result = evaluateInteger(op, operands);
    return result ? std::optional(wrapped(*result, type)) : std::nullopt;
  }
  if (isa<ConvertOp>(op))
    return converted(operands[0], type);
  auto x = static_cast<double>(operands.front()), y = static_cast<double>(operands.back());
  if (auto comparison = dyn_cast<CompareOp>(op))
    return compare(comparison.getComparisonDirection(), x, y);
  std::optional<double> result = evaluateFloat(op, x, y);
  return result ? std::optional(rounded(*result, real)) : std::nullopt;
}

} // namespace faltung::onnx::reading
