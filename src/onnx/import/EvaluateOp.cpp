// The ops of Evaluator.h, in the forms that TensorBuilder gives them.
#include "onnx/import/Evaluator.h"
#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

using Operands = ArrayRef<const Numbers *>;
using Result = std::optional<Numbers>;

/// Visits the indices of a shape in row-major order.
void forEachIndex(ArrayRef<int64_t> shape, function_ref<void(ArrayRef<int64_t>)> visit) {
  Shape index(shape.size());
  for (int64_t count = productOf(shape); count > 0; --count) {
    visit(index);
    for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
    }
  }
}

/// The place in a tensor of the element whose index along each axis is `indexAlong` of that axis.
int64_t placeIn(Value tensor, function_ref<int64_t(int64_t)> indexAlong) {
  int64_t place = 0;
  for (auto [axis, size] : llvm::enumerate(shapeOf(tensor)))
    place = place * size + indexAlong(static_cast<int64_t>(axis));
  return place;
}

/// For an op that takes each element from its first operand.
Result pick(Operation *op, Operands operands,
            function_ref<int64_t(ArrayRef<int64_t> index, int64_t axis)> sourceAlong) {
  Numbers result;
  forEachIndex(shapeOf(op->getResult(0)), [&](ArrayRef<int64_t> index) {
    auto along = [&](int64_t axis) { return sourceAlong(index, axis); };
    result.push_back((*operands[0])[placeIn(op->getOperand(0), along)]);
  });
  return result;
}

int64_t positionIn(ArrayRef<int64_t> list, int64_t entry) {
  return llvm::find(list, entry) - list.begin();
}

/// The index along `axis` of the operand, for an index into what a gather gives or a scatter takes.
int64_t addressed(Value indices, const Numbers &numbers, ArrayRef<int64_t> axes,
                  ArrayRef<int64_t> index, int64_t axis) {
  int64_t last = std::ssize(shapeOf(indices)) - 1, part = positionIn(axes, axis);
  if (part == std::ssize(axes))
    return index[last + axis - llvm::count_if(axes, [&](int64_t other) { return other < axis; })];
  Number found = numbers[placeIn(indices, [&](int64_t i) { return i < last ? index[i] : part; })];
  return saturate(static_cast<__int128>(found));
}

/// Applies the one op of a reduction's or a scatter's body, or else takes the new value.
bool combine(Region &body, Number &total, Number next) {
  Operation &op = body.front().front();
  std::optional<Number> result =
      op.getNumResults() == 0 ? next : evaluateElement(&op, {total, next});
  total = result.value_or(0);
  return result.has_value();
}

Result evaluate(ReshapeOp, Operands operands) { return *operands[0]; }

Result evaluate(IotaOp op, Operands) {
  Numbers result;
  forEachIndex(shapeOf(op),
               [&](ArrayRef<int64_t> index) { result.push_back(index[op.getIotaDimension()]); });
  return result;
}

Result evaluate(BroadcastInDimOp op, Operands operands) {
  return pick(op, operands, [&](ArrayRef<int64_t> index, int64_t axis) {
    return shapeOf(op.getOperand())[axis] == 1 ? 0 : index[op.getBroadcastDimensions()[axis]];
  });
}

Result evaluate(TransposeOp op, Operands operands) {
  return pick(op, operands, [&](ArrayRef<int64_t> index, int64_t axis) {
    return index[positionIn(op.getPermutation(), axis)];
  });
}

Result evaluate(ReverseOp op, Operands operands) {
  return pick(op, operands, [&](ArrayRef<int64_t> index, int64_t axis) {
    return llvm::is_contained(op.getDimensions(), axis) ? shapeOf(op)[axis] - 1 - index[axis]
                                                        : index[axis];
  });
}

Result evaluate(SliceOp op, Operands operands) {
  return pick(op, operands, [&](ArrayRef<int64_t> index, int64_t axis) {
    return op.getStartIndices()[axis] + index[axis] * op.getStrides()[axis];
  });
}

Result evaluate(GatherOp op, Operands operands) {
  return pick(op, operands, [&](ArrayRef<int64_t> index, int64_t axis) {
    int64_t found = addressed(op.getStartIndices(), *operands[1],
                              op.getDimensionNumbers().getStartIndexMap(), index, axis);
    return std::clamp<int64_t>(found, 0, shapeOf(op.getOperand())[axis] - 1);
  });
}

Result evaluate(ConcatenateOp op, Operands operands) {
  int64_t rows = productOf(shapeOf(op).take_front(op.getDimension()));
  Numbers result;
  for (int64_t row = 0; row < rows && op.getType().getNumElements() > 0; ++row)
    for (ArrayRef<Number> part : llvm::make_pointee_range(operands))
      llvm::append_range(result, part.slice(row * part.size() / rows, part.size() / rows));
  return result;
}

/// Puts each element of `updates` at a place of `result`, unless that is outside.
Result put(Operation *op, Numbers result, Value updates, const Numbers &numbers,
           function_ref<int64_t(ArrayRef<int64_t> index, int64_t axis)> targetAlong) {
  bool isKnown = true;
  auto next = numbers.begin();
  forEachIndex(shapeOf(updates), [&](ArrayRef<int64_t> index) {
    bool isInside = true;
    int64_t place = placeIn(op->getResult(0), [&](int64_t axis) {
      int64_t target = targetAlong(index, axis);
      isInside &= target >= 0 && target < shapeOf(op->getResult(0))[axis];
      return isInside ? target : 0;
    });
    Number value = *next++;
    if (isInside && op->getNumRegions() == 0)
      result[place] = value;
    else if (isInside)
      isKnown &= combine(op->getRegion(0), result[place], value);
  });
  return isKnown ? Result(std::move(result)) : std::nullopt;
}

Result evaluate(PadOp op, Operands operands) {
  return put(op, Numbers(op.getType().getNumElements(), operands[1]->front()), op.getOperand(),
             *operands[0], [&](ArrayRef<int64_t> index, int64_t axis) {
               return op.getEdgePaddingLow()[axis] +
                      index[axis] * (op.getInteriorPadding()[axis] + 1);
             });
}

Result evaluate(ScatterOp op, Operands operands) {
  return put(op, *operands[0], op->getOperand(2), *operands[2],
             [&](ArrayRef<int64_t> index, int64_t axis) {
               return addressed(op.getScatterIndices(), *operands[1],
                                op.getScatterDimensionNumbers().getScatterDimsToOperandDims(),
                                index, axis);
             });
}

Result evaluate(ReduceOp op, Operands operands) {
  Shape kept = otherAxes(op->getOperand(0), op.getDimensions());
  return put(op, Numbers(productOf(shapeOf(op->getResult(0))), operands[1]->front()),
             op->getOperand(0), *operands[0],
             [&](ArrayRef<int64_t> index, int64_t axis) { return index[kept[axis]]; });
}

Result evaluateElementwise(Operation *op, Operands operands) {
  if (!op->hasTrait<OpTrait::Elementwise>() && !isa<SelectOp>(op))
    return std::nullopt;
  Numbers result;
  for (int64_t i : llvm::seq(productOf(shapeOf(op->getResult(0))))) {
    SmallVector<Number, 3> elements;
    for (const Numbers *operand : operands)
      elements.push_back((*operand)[operand->size() == 1 ? 0 : i]);
    std::optional<Number> element = evaluateElement(op, elements);
    if (!element)
      return std::nullopt;
    result.push_back(*element);
  }
  return result;
}

} // namespace

std::optional<Numbers> evaluateOp(Operation *op, Operands operands) {
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case<ReshapeOp, IotaOp, BroadcastInDimOp, TransposeOp, ReverseOp, SliceOp, GatherOp,
            ConcatenateOp, PadOp, ScatterOp, ReduceOp>(
          [&](auto typed) { return evaluate(typed, operands); })
      .Default([&](Operation *) { return evaluateElementwise(op, operands); });
}

} // namespace faltung::onnx::reading
