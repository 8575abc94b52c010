// Ops that write to places that other tensors give.
#include "kernel/lowering/Lowering.h"
#include "kernel/lowering/SliceAddressing.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

Values lowerDynamicUpdateSlice(Lowering &lowering, stablehlo::DynamicUpdateSliceOp op) {
  ScalarBuilder &b = lowering.builder;
  Value operand = lowering.lowered(op.getOperand()), update = op.getUpdate();
  if (isEmpty(update))
    return {operand};
  auto write = [&](ValueRange indices, ValueRange buffers) {
    Values to(indices);
    for (auto [axis, start] : llvm::enumerate(op.getStartIndices()))
      if (int64_t last = shapeOf(operand)[axis] - shapeOf(update)[axis])
        to[axis] = b.apply(b.dim(0) + b.dim(1), {lowering.readClamped(last, start), to[axis]});
    memref::StoreOp::create(b, lowering.read(update, indices), buffers.front(), to);
  };
  return UpdateOp::create(b, operand, shapeOf(update), lowering.inRegion(write)).getResults();
}

/// An input in the element type of its result, which the body may have widened.
Value promote(Lowering &lowering, Value input, Value result) {
  if (input.getType() == result.getType())
    return lowering.lowered(input);
  return lowering.map(result.getType(), [&](ValueRange indices) {
    return lowering.readAs(getElementTypeOrSelf(result), input, indices);
  });
}

/// Updates that meet are applied in row-major order. As in XLA, a window that is partly outside the
/// operand is dropped whole.
Values lowerScatter(Lowering &lowering, stablehlo::ScatterOp op) {
  ScalarBuilder &b = lowering.builder;
  Values inits;
  for (auto [input, result] : llvm::zip_equal(op.getInputs(), op.getResults()))
    inits.push_back(promote(lowering, input, result));
  if (isEmpty(op.getUpdates().front()))
    return inits;

  Value starts = op.getScatterIndices();
  ArrayRef<int64_t> shape = shapeOf(inits.front()), extents = shapeOf(op.getUpdates().front());
  stablehlo::ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  SliceAddressing addressing = {
      numbers.getUpdateWindowDims(),         numbers.getInsertedWindowDims(),
      numbers.getInputBatchingDims(),        numbers.getScatterIndicesBatchingDims(),
      numbers.getScatterDimsToOperandDims(), numbers.getIndexVectorDim()};
  auto axes = addressing.describe(shape.size(), extents.size());

  // Updates cannot meet if they differ along an axis that no start index shifts.
  SmallVector<bool> isParallel(extents.size(), false);
  for (const SliceAddressing::OperandAxis &axis : axes)
    if (axis.sliceAxis && !axis.component)
      isParallel[*axis.sliceAxis] = true;

  bool hasRows = !axes.empty() && axes.back().sliceAxis == extents.size() - 1 &&
                 llvm::is_contained(numbers.getUpdateWindowDims(), std::ssize(extents) - 1);

  auto write = [&](ValueRange indices, ValueRange buffers) {
    Values to;
    Value fits;
    for (auto [axis, size] : llvm::zip_equal(axes, shape)) {
      Value index = axis.sliceAxis ? indices[*axis.sliceAxis] : b.index(0);
      if (axis.component) {
        Values place = addressing.locateStart(b, indices, *axis.component, shapeOf(starts).size());
        Value start =
            b.make<arith::IndexCastOp>(b.getIndexType(), lowering.readPosition(starts, place));
        int64_t last = size - (axis.sliceAxis ? extents[*axis.sliceAxis] : 1);
        fits = b.both(fits, b.compare(arith::CmpIPredicate::ule, start, b.index(last)));
        index = b.make<arith::AddIOp>(start, index);
      }
      to.push_back(index);
    }
    b.runIf(fits, [&] {
      Values arguments;
      for (Value buffer : buffers)
        arguments.push_back(b.make<memref::LoadOp>(buffer, to));
      for (auto [update, result] : llvm::zip_equal(op.getUpdates(), op.getResults()))
        arguments.push_back(lowering.readAs(getElementTypeOrSelf(result), update, indices));
      Values combined = lowering.evaluate(op.getUpdateComputation(), arguments);
      for (auto [value, buffer] : llvm::zip_equal(combined, buffers))
        memref::StoreOp::create(b, value, buffer, to);
    });
  };
  return lowering.updateEach(inits, extents, isParallel, write, hasRows);
}

} // namespace

void addScatterRules(Rules &rules) {
  rules.add(lowerDynamicUpdateSlice);
  rules.add(lowerScatter);
}

} // namespace faltung::kernel
