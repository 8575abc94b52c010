#include "graph/Lookups.h"

#include "stablehlo/building/Arrays.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

Tensor asSigned(Tensor index) {
  if (index.elementType().isUnsignedInteger(64))
    index = min(index, unbounded);
  return convert(index, index.builder().builder.getI64Type());
}

/// What the dimension numbers of gather and scatter share.
struct Addressing {
  ArrayRef<int64_t> operandShape, window, indexMap, operandBatch, indexBatch;
  int64_t vectorAxis;
  /// The operand's axes that are merged, in ascending order.
  Shape axes;
};

/// Both have the axes of the indices but for their vector, and then a window for each merged axis.
struct Addresses {
  Tensor positions, isInside;
};

Addresses addressesOf(Tensor indices, const Addressing &addressing) {
  TensorBuilder &b = indices.builder();
  if (addressing.vectorAxis == indices.rank())
    indices = b.reshapeAxes(indices, indices.rank(), 0, {1});
  int64_t count = indices.rank() - 1;
  indices = asSigned(b.moveAxis(indices, addressing.vectorAxis, count));
  Shape outer(indices.shape().drop_back()), shape = outer;
  for (int64_t axis : addressing.axes)
    shape.push_back(addressing.window[axis]);

  Type index = indices.elementType();
  auto spreadOuter = [&](Tensor x) { return b.broadcast(x, shape, axesBetween(0, count)); };
  Tensor positions, isInside = b.full(1, outer, b.builder.getI1Type());
  for (auto [place, axis] : llvm::enumerate(addressing.axes)) {
    int64_t length = addressing.operandShape[axis], window = addressing.window[axis];
    int64_t entry = llvm::find(addressing.indexMap, axis) - addressing.indexMap.begin();
    int64_t batch = llvm::find(addressing.operandBatch, axis) - addressing.operandBatch.begin();
    Tensor coordinate = b.iota(shape, index, count + int64_t(place));
    if (batch < std::ssize(addressing.operandBatch)) {
      int64_t along = addressing.indexBatch[batch];
      coordinate = b.iota(shape, index, along - int64_t(along > addressing.vectorAxis));
    } else if (entry < std::ssize(addressing.indexMap)) {
      Tensor start = b.reshape(b.sliceAxis(indices, count, entry, 1), outer);
      Tensor clamped = clampIndex(start, length - window);
      isInside = isInside & equal(start, clamped);
      coordinate = window == 1 ? spreadOuter(clamped) : spreadOuter(clamped) + coordinate;
    }
    positions = positions ? positions * length + coordinate : coordinate;
  }
  return {positions ? positions : b.zeros(shape, index), spreadOuter(isInside)};
}

Shape joined(Shape first, ArrayRef<int64_t> second, int64_t offset = 0) {
  for (int64_t entry : second)
    first.push_back(entry + offset);
  return first;
}

Value updateAlong(TensorBuilder &b, Value x, Value update, ValueRange starts) {
  Shape axes = shorterAxes(update, x);
  if (axes.size() > 1) {
    Shape sizes(shapeOf(x));
    sizes[axes.front()] = shapeOf(update)[axes.front()];
    update = updateAlong(b, b.dynamicSlice(x, starts, sizes), update, starts);
  }
  return b.dynamicUpdateSlice(x, update, starts);
}

} // namespace

std::optional<Take> Take::of(GatherOp op) {
  GatherDimensionNumbersAttr numbers = op.getDimensionNumbers();
  if (numbers.getStartIndexMap().size() != 1 || !numbers.getOperandBatchingDims().empty() ||
      numbers.getCollapsedSliceDims() != numbers.getStartIndexMap())
    return std::nullopt;
  Take take{numbers.getStartIndexMap().front(), Shape(numbers.getOffsetDims()),
            otherAxes(op, numbers.getOffsetDims())};
  take.places.insert(take.places.begin() + take.axis, -1);
  Shape whole(shapeOf(op.getOperand()));
  whole[take.axis] = 1;
  return op.getSliceSizes().equals(whole) ? std::optional(take) : std::nullopt;
}

Value takeInPlace(TensorBuilder &b, Value x, int64_t axis, Value indices) {
  Shape sizes(shapeOf(x));
  sizes[axis] = 1;
  auto numbers = GatherDimensionNumbersAttr::get(b.builder.getContext(), otherAxes(x, axis), {axis},
                                                 {}, {}, {axis}, 1);
  return b.create({.name = "stablehlo.gather",
                   .operands = {x, indices},
                   .attributes = {{"dimension_numbers", numbers},
                                  {"slice_sizes", b.builder.getDenseI64ArrayAttr(sizes)}}});
}

Value takeInPlace(TensorBuilder &b, Value x, int64_t axis, ArrayRef<int64_t> positions) {
  Type index = b.builder.getIntegerType(llvm::isInt<32>(shapeOf(x)[axis]) ? 32 : 64);
  return takeInPlace(b, x, axis, b.table(positions, {std::ssize(positions)}, index));
}

Tensor clampIndex(Tensor index, int64_t highest) { return min(max(asSigned(index), 0), highest); }

Value flattenGather(TensorBuilder &b, GatherOp op) {
  GatherDimensionNumbersAttr numbers = op.getDimensionNumbers();
  Tensor x(b, op.getOperand());
  ArrayRef<int64_t> window = op.getSliceSizes();
  Shape whole = otherAxes(x, numbers.getStartIndexMap(), numbers.getOperandBatchingDims());
  for (int64_t axis : whole)
    x = b.sliceAxis(x, axis, 0, window[axis]);
  Shape merged = otherAxes(x, whole);
  Tensor positions =
      addressesOf({b, op.getStartIndices()},
                  {x.shape(), window, numbers.getStartIndexMap(), numbers.getOperandBatchingDims(),
                   numbers.getStartIndicesBatchingDims(), numbers.getIndexVectorDim(), merged})
          .positions;

  Shape order = joined(merged, whole);
  int64_t outerCount = positions.rank() - std::ssize(merged);
  x = b.transpose(x, order);
  x = b.reshapeAxes(x, 0, std::ssize(merged), {productOf(x.shape().take_front(merged.size()))});
  Tensor y = b.transpose(take(x, 0, positions), joined(axesBetween(0, outerCount),
                                                       invertPermutationVector(order), outerCount));
  Shape outerFirst = joined(otherAxes(op, numbers.getOffsetDims()), numbers.getOffsetDims());
  return b.transpose(b.reshape(y, applyPermutation(shapeOf(op), outerFirst)),
                     invertPermutationVector(outerFirst));
}

Value flattenScatter(TensorBuilder &b, ScatterOp op) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  Tensor x(b, op.getInputs().front()), updates(b, op.getUpdates().front());
  Shape window(x.rank(), 1), merged;
  for (auto [axis, place] : llvm::zip_equal(
           otherAxes(x, numbers.getInsertedWindowDims(), numbers.getInputBatchingDims()),
           numbers.getUpdateWindowDims()))
    window[axis] = updates.size(place);
  for (int64_t axis : llvm::seq(x.rank()))
    if (window[axis] != x.size(axis) ||
        llvm::is_contained(numbers.getScatterDimsToOperandDims(), axis))
      merged.push_back(axis);
  auto [positions, isInside] = addressesOf(
      {b, op.getScatterIndices()},
      {x.shape(), window, numbers.getScatterDimsToOperandDims(), numbers.getInputBatchingDims(),
       numbers.getScatterIndicesBatchingDims(), numbers.getIndexVectorDim(), merged});

  Shape order = joined(merged, otherAxes(x, merged));
  Shape outer = otherAxes(updates, numbers.getUpdateWindowDims());
  updates = b.transpose(updates, joined(outer, numbers.getUpdateWindowDims()));
  updates = b.reshape(updates, joined(Shape(updates.shape().take_front(outer.size())), window));
  updates = b.transpose(updates, joined(axesBetween(0, std::ssize(outer)), order, outer.size()));
  x = b.transpose(x, order);
  int64_t rows = productOf(x.shape().take_front(merged.size()));
  int64_t columns = productOf(x.shape()) / rows, count = productOf(positions.shape());
  Tensor y = b.scatter(b.reshape(x, {rows, columns}),
                       b.reshape(select(isInside, positions, rows), {count, 1}),
                       b.reshape(updates, {count, columns}), {0});
  y.getDefiningOp()->getRegion(0).takeBody(op.getUpdateComputation());
  y.setType(tensorTypeOf(y).clone(tensorTypeOf(op.getResult(0)).getElementType()));
  return b.transpose(b.reshape(y, x.shape()), invertPermutationVector(order));
}

Shape shorterAxes(Value part, Value whole) {
  return Shape(
      llvm::make_filter_range(llvm::seq<int64_t>(shapeOf(whole).size()), [&](int64_t axis) {
        return shapeOf(part)[axis] != shapeOf(whole)[axis];
      }));
}

// A start along an axis that is taken whole is clamped to zero, so each step can be given all.

Value sliceAxisByAxis(TensorBuilder &b, DynamicSliceOp op) {
  Value x = op.getOperand();
  for (int64_t axis : shorterAxes(op, x)) {
    Shape sizes(shapeOf(x));
    sizes[axis] = shapeOf(op)[axis];
    x = b.dynamicSlice(x, op.getStartIndices(), sizes);
  }
  return x;
}

Value updateAxisByAxis(TensorBuilder &b, DynamicUpdateSliceOp op) {
  return updateAlong(b, op.getOperand(), op.getUpdate(), op.getStartIndices());
}

} // namespace faltung::graph
