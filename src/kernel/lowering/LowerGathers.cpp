// Ops that read from places that other tensors give. A window that would reach outside the operand
// is moved inside it.
#include "kernel/lowering/Lowering.h"
#include "kernel/lowering/SliceAddressing.h"
#include "stablehlo/ops/SlicingOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

Value lowerDynamicSlice(Lowering &lowering, stablehlo::DynamicSliceOp op) {
  ScalarBuilder &b = lowering.builder;
  return lowering.map(op.getType(), [&](ValueRange indices) {
    Values from(indices);
    for (auto [axis, start] : llvm::enumerate(op.getStartIndices()))
      if (int64_t last = shapeOf(op.getOperand())[axis] - op.getSliceSizes()[axis])
        from[axis] = b.apply(b.dim(0) + b.dim(1), {lowering.readClamped(last, start), from[axis]});
    return lowering.read(op.getOperand(), from);
  });
}

Value lowerGather(Lowering &lowering, stablehlo::GatherOp op) {
  ScalarBuilder &b = lowering.builder;
  Value operand = op.getOperand(), starts = op.getStartIndices();
  if (isEmpty(operand))
    return lowering.zeros(op.getType());
  stablehlo::GatherDimensionNumbersAttr numbers = op.getDimensionNumbers();
  SliceAddressing addressing = {
      numbers.getOffsetDims(),          numbers.getCollapsedSliceDims(),
      numbers.getOperandBatchingDims(), numbers.getStartIndicesBatchingDims(),
      numbers.getStartIndexMap(),       numbers.getIndexVectorDim()};
  auto axes = addressing.describe(shapeOf(operand).size(), shapeOf(op).size());

  return lowering.map(op.getType(), [&](ValueRange indices) {
    Values from;
    for (auto [axis, size, window] : llvm::zip_equal(axes, shapeOf(operand), op.getSliceSizes())) {
      Value index = axis.sliceAxis ? indices[*axis.sliceAxis] : Value();
      int64_t last = size - std::max<int64_t>(window, 1);
      if (axis.component && last > 0) {
        Values place = addressing.locateStart(b, indices, *axis.component, shapeOf(starts).size());
        Value start = lowering.readClamped(last, starts, place);
        index = index ? b.apply(b.dim(0) + b.dim(1), {start, index}) : start;
      }
      from.push_back(index ? index : b.index(0));
    }
    return lowering.read(operand, from);
  });
}

Value lowerIndexSelect(Lowering &lowering, stablehlo::TorchIndexSelectOp op) {
  Value operand = op.getOperand();
  if (isEmpty(operand))
    return lowering.zeros(op.getType());
  auto fromFront = [](uint64_t axis, Value tensor) {
    return static_cast<int64_t>(axis) < 0 ? axis + shapeOf(tensor).size() : axis;
  };
  size_t axis = fromFront(op.getDim(), operand);
  size_t batchRank = fromFront(op.getBatchDims(), op.getIndex());
  size_t pickingRank = shapeOf(op.getIndex()).size() - batchRank;

  return lowering.map(op.getType(), [&](ValueRange indices) {
    Values place(indices.take_front(batchRank));
    llvm::append_range(place, indices.slice(axis, pickingRank));
    Values from(indices.take_front(axis));
    from.push_back(lowering.readClamped(shapeOf(operand)[axis] - 1, op.getIndex(), place));
    llvm::append_range(from, indices.drop_front(axis + pickingRank));
    return lowering.read(operand, from);
  });
}

} // namespace

void addGatherRules(Rules &rules) {
  rules.add(lowerDynamicSlice);
  rules.add(lowerGather);
  rules.add(lowerIndexSelect);
}

} // namespace faltung::kernel
