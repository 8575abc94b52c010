#include "targets/ttnn/preparation/IndexEvaluator.h"

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ShapeOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {

using Numbers = IndexEvaluator::Numbers;

static Numbers compute(Operation *op, ArrayRef<Numbers> operands) {
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  auto each = [&](function_ref<int64_t(int64_t)> at) {
    Numbers numbers;
    for (int64_t i : llvm::seq(productOf(shape)))
      numbers.push_back(at(i));
    return numbers;
  };
  auto coordinate = [&](int64_t i, int64_t axis) {
    return i / productOf(shape.drop_front(axis + 1)) % shape[axis];
  };
  auto in = [&](size_t operand, int64_t i) {
    return operands[operand][i % operands[operand].size()];
  };
  return llvm::TypeSwitch<Operation *, Numbers>(op)
      .Case([&](stablehlo::ConstantOp constant) {
        if (!isa<DenseElementsAttr>(constant.getValue()))
          return Numbers();
        auto values = cast<DenseElementsAttr>(constant.getValue()).getValues<IntegerAttr>();
        bool isSigned = !getElementTypeOrSelf(constant.getType()).isInteger(1);
        return each([&](int64_t i) {
          APInt number = IntegerAttr(values[i]).getValue();
          return isSigned ? number.getSExtValue() : int64_t(number.getZExtValue());
        });
      })
      .Case([&](IotaOp iota) {
        return each([&](int64_t i) { return coordinate(i, int64_t(iota.getIotaDimension())); });
      })
      .Case<stablehlo::ReshapeOp, ConvertOp>([&](Operation *) { return operands[0]; })
      .Case([&](BroadcastInDimOp broadcast) {
        return each([&](int64_t i) {
          int64_t source = 0;
          for (auto [axis, size] :
               llvm::zip_equal(broadcast.getBroadcastDimensions(), shapeOf(broadcast.getOperand())))
            source = source * size + coordinate(i, axis) % size;
          return in(0, source);
        });
      })
      .Case([&](AddOp) { return each([&](int64_t i) { return in(0, i) + in(1, i); }); })
      .Case([&](SubtractOp) { return each([&](int64_t i) { return in(0, i) - in(1, i); }); })
      .Case([&](MulOp) { return each([&](int64_t i) { return in(0, i) * in(1, i); }); })
      .Case([&](MaxOp) { return each([&](int64_t i) { return std::max(in(0, i), in(1, i)); }); })
      .Case([&](MinOp) { return each([&](int64_t i) { return std::min(in(0, i), in(1, i)); }); })
      .Case([&](SelectOp) { return each([&](int64_t i) { return in(in(0, i) ? 1 : 2, i); }); })
      .Case([&](CompareOp compare) {
        return each([&](int64_t i) {
          return IndexEvaluator::holds(compare.getComparisonDirection(), in(0, i), in(1, i));
        });
      })
      .Default(Numbers());
}

Numbers IndexEvaluator::evaluate(Value x, int depth) {
  constexpr int64_t maxElements = 1 << 20, maxDepth = 32;
  Operation *op = x.getDefiningOp();
  Type element = getElementTypeOrSelf(x);
  if (!op || depth > maxDepth || !hasStaticShapes(op) || productOf(shapeOf(x)) > maxElements ||
      !llvm::is_contained({1U, 32U, 64U},
                          element.isInteger() ? element.getIntOrFloatBitWidth() : 0U))
    return {};
  if (auto found = known.find(x); found != known.end())
    return found->second;
  SmallVector<Numbers> operands;
  for (Value operand : op->getOperands())
    if (operands.emplace_back(evaluate(operand, depth + 1)).empty())
      return known[x] = {};
  Numbers numbers = compute(op, operands);
  // Within this range no type wraps around, and no product overflows here.
  int64_t least = element.isSignlessInteger() && !element.isInteger(1) ? INT32_MIN : 0;
  int64_t most = element.isInteger(1) ? 1 : INT32_MAX;
  if (!llvm::all_of(numbers, [&](int64_t number) { return number >= least && number <= most; }))
    numbers.clear();
  return known[x] = numbers;
}

bool IndexEvaluator::holds(ComparisonDirection direction, int64_t a, int64_t b) {
  using enum ComparisonDirection;
  return llvm::is_contained(a < b   ? std::array{LT, LE, NE}
                            : a > b ? std::array{GT, GE, NE}
                                    : std::array{EQ, LE, GE},
                            direction);
}

} // namespace faltung::ttnn
