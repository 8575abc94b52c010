#include "graph/shapes/EvaluateSizes.h"

#include "stablehlo/Limits.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"
#include "stablehlo/ops/UnaryOps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// Holds every value of every integer type, and the sum of any two.
using Wide = __int128;
using Values = SmallVector<Wide>;

bool canHoldSizes(Type type) {
  constexpr int64_t longestList = 2 * maxRank; // A pair of paddings for each axis.
  return isTensorOf(type, ElementKind::Boolean | ElementKind::Integer | ElementKind::Index) &&
         cast<ShapedType>(type).hasStaticShape() &&
         cast<ShapedType>(type).getNumElements() <= longestList;
}

std::optional<Values> knownValues(Value value) {
  DenseIntElementsAttr constant;
  if (!canHoldSizes(value.getType()) || !matchPattern(value, m_Constant(&constant)))
    return std::nullopt;
  bool isUnsigned = isTensorOf(value.getType(), ElementKind::Boolean | ElementKind::Unsigned);
  Values values;
  for (const APInt &bits : constant)
    values.push_back(isUnsigned ? Wide{bits.getZExtValue()} : Wide{bits.getSExtValue()});
  return values;
}

bool compare(ComparisonDirection direction, Wide a, Wide b) {
  using enum ComparisonDirection;
  if (a == b)
    return direction == EQ || direction == GE || direction == LE;
  if (a < b)
    return direction == NE || direction == LT || direction == LE;
  return direction == NE || direction == GT || direction == GE;
}

std::optional<Values> evaluateElementwise(Operation *op, ArrayRef<Values> operands, int64_t count) {
  if (!op->hasTrait<OpTrait::Elementwise>() && !isa<SelectOp, ClampOp>(op))
    return std::nullopt;
  Values result;
  for (int64_t i = 0; i < count; ++i) {
    Values x;
    for (const Values &operand : operands)
      x.push_back(operand[operand.size() == 1 ? 0 : i]);
    std::optional<Wide> element = evaluateIntegerElement(op, x);
    if (!element)
      return std::nullopt;
    result.push_back(*element);
  }
  return result;
}

Values concatenate(ConcatenateOp op, ArrayRef<Values> operands) {
  int64_t rows = ShapedType::getNumElements(op.getType().getShape().take_front(op.getDimension()));
  Values result;
  for (int64_t row = 0; row < rows; ++row)
    for (ArrayRef<Wide> operand : operands)
      llvm::append_range(result, operand.slice(row * operand.size() / rows, operand.size() / rows));
  return result;
}

std::optional<Values> evaluate(Operation *op, ArrayRef<Values> operands, int64_t count) {
  if (isa<ReshapeOp>(op) && std::ssize(operands[0]) == count)
    return operands[0];
  if (isa<BroadcastInDimOp>(op) && operands[0].size() == 1)
    return Values(count, operands[0][0]);
  if (auto concatenation = dyn_cast<ConcatenateOp>(op))
    return concatenate(concatenation, operands);
  if (auto slice = dyn_cast<SliceOp>(op); slice && slice.getType().getRank() == 1) {
    Values result;
    for (int64_t i = 0; i < count; ++i)
      result.push_back(operands[0][slice.getStartIndices()[0] + i * slice.getStrides()[0]]);
    return result;
  }
  return evaluateElementwise(op, operands, count);
}

DenseElementsAttr constantOf(RankedTensorType type, ArrayRef<Wide> values) {
  unsigned width = bitWidthOf(type.getElementType());
  SmallVector<APInt> bits;
  for (Wide value : values)
    bits.push_back(APInt(64, width == 1 ? value != 0 : static_cast<uint64_t>(value)).trunc(width));
  return DenseElementsAttr::get(type, bits);
}

/// Such as the count that a mean divides by, which later passes then know to be a constant.
DenseElementsAttr sizeAsFloat(ConvertOp op) {
  auto real = dyn_cast<FloatType>(op.getType().getElementType());
  std::optional<Values> size = knownValues(op.getOperand());
  if (!real || real.getWidth() < 16 || !size || op.getType().getRank() != 0 || size->front() < 0 ||
      size->front() > maxElements)
    return {};
  return DenseElementsAttr::get(op.getType(),
                                FloatAttr::get(real, static_cast<double>(size->front())));
}

} // namespace

std::optional<Wide> evaluateIntegerElement(Operation *op, ArrayRef<Wide> x) {
  bool isBoolean = isTensorOf(op->getResult(0).getType(), ElementKind::Boolean);
  // clang-format off
  if (isa<ConvertOp>(op)) return x[0];
  if (isa<NegOp>(op)) return -x[0];
  if (isa<AbsOp>(op)) return std::max(x[0], -x[0]);
  if (isa<SignOp>(op)) return (x[0] > 0) - (x[0] < 0);
  if (isa<NotOp>(op)) return isBoolean ? !x[0] : ~x[0];
  if (isa<AddOp>(op)) return x[0] + x[1];
  if (isa<SubtractOp>(op)) return x[0] - x[1];
  if (isa<MulOp>(op)) return static_cast<uint64_t>(x[0]) * static_cast<uint64_t>(x[1]);
  if (isa<DivOp>(op) && x[1] != 0) return x[0] / x[1];
  if (isa<RemOp>(op) && x[1] != 0) return x[0] % x[1];
  if (isa<MaxOp>(op)) return std::max(x[0], x[1]);
  if (isa<MinOp>(op)) return std::min(x[0], x[1]);
  if (isa<AndOp>(op)) return x[0] & x[1];
  if (isa<OrOp>(op)) return x[0] | x[1];
  if (isa<XorOp>(op)) return x[0] ^ x[1];
  if (isa<SelectOp>(op)) return x[0] ? x[1] : x[2];
  if (isa<ClampOp>(op)) return std::min(std::max(x[0], x[1]), x[2]);
  // clang-format on
  if (auto comparison = dyn_cast<CompareOp>(op))
    return compare(comparison.getComparisonDirection(), x[0], x[1]);
  return std::nullopt;
}

std::optional<Shape> knownIntegers(Value value) {
  std::optional<Values> values = knownValues(value);
  return values ? std::optional(Shape(values->begin(), values->end())) : std::nullopt;
}

FailureOr<DenseElementsAttr> evaluateSizes(Operation *op) {
  if (auto convert = dyn_cast<ConvertOp>(op))
    if (DenseElementsAttr value = sizeAsFloat(convert))
      return value;
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !canHoldSizes(op->getResult(0).getType()))
    return DenseElementsAttr();
  RankedTensorType type = tensorTypeOf(op->getResult(0));
  if (auto query = dyn_cast<GetDimensionSizeOp>(op)) {
    int64_t size = query.getOperand().getType().getDimSize(query.getDimension());
    if (!llvm::isInt<32>(size))
      return Constraints(op).fail() << "the size " << size << " does not fit in i32";
    return constantOf(type, {size});
  }
  SmallVector<Values> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Values> values = knownValues(operand);
    if (!values)
      return DenseElementsAttr();
    operands.push_back(std::move(*values));
  }
  std::optional<Values> result = evaluate(op, operands, type.getNumElements());
  return result ? constantOf(type, *result) : DenseElementsAttr();
}

} // namespace faltung::graph
