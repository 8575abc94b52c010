#include "kernel/lowering/Lowering.h"
#include "kernel/lowering/RowSorter.h"
#include "stablehlo/TopKMethod.h"
#include "stablehlo/ops/ChloOps.h"
#include "stablehlo/ops/ReductionOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

using stablehlo::TopKMethod;

/// The permutation that sorts each row along one axis of a tensor, found by a bottom-up merge sort.
/// That is stable, and stays in bounds even if the comparison is no order.
class SortedOrder {
public:
  using Precedes = function_ref<Value(ValueRange left, ValueRange right)>;

  SortedOrder(Lowering &lowering, ArrayRef<int64_t> shape, size_t axis, Precedes precedes)
      : b(lowering.builder), axis(axis), length(shape[axis]), passes(llvm::Log2_64_Ceil(length)) {
    // Each row has two copies of its order. A pass merges from one into the other.
    SmallVector<int64_t> extents(shape);
    extents.erase(extents.begin() + axis);
    SmallVector<bool> isParallel(extents.size(), true);
    SmallVector<int64_t> orderShape(extents);
    orderShape.append({2, length});
    order =
        lowering.map(RankedTensorType::get(orderShape, b.getI64Type()), [&](ValueRange indices) {
          return b.make<arith::IndexCastOp>(b.getI64Type(), indices.back());
        });
    if (passes == 0)
      return;
    extents.push_back(passes);
    isParallel.push_back(false);
    auto pass = [&](ValueRange point, ValueRange buffers) {
      merge(buffers.front(), point.drop_back(), point.back(), precedes);
    };
    order = lowering.updateEach(order, extents, isParallel, pass).front();
  }

  /// Where the element that belongs at `indices` is in the unsorted tensor.
  Values originOf(ValueRange indices) {
    Values place(indices);
    place.erase(place.begin() + axis);
    place.append({b.index(passes % 2), indices[axis]});
    Values origin(indices);
    origin[axis] = toIndex(b.make<tensor::ExtractOp>(order, place));
    return origin;
  }

private:
  Value toIndex(Value position) { return b.make<arith::IndexCastOp>(b.getIndexType(), position); }

  /// Merges each pair of neighbouring runs of 2^pass elements.
  void merge(Value buffer, ValueRange row, Value pass, Precedes precedes) {
    using Is = arith::CmpIPredicate;
    auto add = [&](Value x, Value y) { return b.make<arith::AddIOp>(x, y); };
    auto least = [&](Value x, Value y) { return b.make<arith::MinSIOp>(x, y); };
    auto placeOf = [&](Value copy, Value position) {
      Values place(row);
      place.append({copy, position});
      return place;
    };
    auto elementAt = [&](Value position) {
      Values indices(row);
      indices.insert(indices.begin() + axis, toIndex(position));
      return indices;
    };
    Value zero = b.index(0), one = b.index(1), end = b.index(length), last = b.index(length - 1);
    Value run = b.make<arith::ShLIOp>(one, pass);
    Value pairMask = b.make<arith::SubIOp>(zero, add(run, run));
    Value from = b.make<arith::AndIOp>(pass, one), to = b.make<arith::XOrIOp>(from, one);

    b.loops({length}, {zero, zero}, [&](ValueRange indices, ValueRange heads) {
      Value position = indices.front();
      Value begin = b.make<arith::AndIOp>(position, pairMask);
      Value middle = least(add(begin, run), end);
      Value limit = least(add(middle, run), end);
      Value startsPair = b.compare(Is::eq, position, begin);
      Value left = b.select(startsPair, begin, heads[0]);
      Value right = b.select(startsPair, middle, heads[1]);

      Value first = b.make<memref::LoadOp>(buffer, placeOf(from, least(left, last)));
      Value second = b.make<memref::LoadOp>(buffer, placeOf(from, least(right, last)));
      Values firstElement = elementAt(first);
      Value overtakes = precedes(elementAt(second), firstElement);
      Value takesRight = b.make<arith::OrIOp>(b.compare(Is::sge, left, middle), overtakes);
      takesRight = b.both(b.compare(Is::slt, right, limit), takesRight);
      memref::StoreOp::create(b, b.select(takesRight, second, first), buffer,
                              placeOf(to, position));
      return Values{b.select(takesRight, left, add(left, one)),
                    b.select(takesRight, add(right, one), right)};
    });
  }

  ScalarBuilder &b;
  size_t axis;
  int64_t length, passes;
  Value order;
};

Values lowerSort(Lowering &lowering, stablehlo::SortOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs().front());
  auto axis = static_cast<int64_t>(op.getDimension());
  auto precedes = [&](ValueRange left, ValueRange right) {
    Values arguments;
    for (Value input : op.getInputs())
      arguments.append({lowering.read(input, left), lowering.read(input, right)});
    return lowering.evaluate(op.getComparator(), arguments).front();
  };
  SortedOrder order(lowering, shape, axis < 0 ? axis + shape.size() : axis, precedes);
  return llvm::map_to_vector(op.getInputs(), [&](Value input) {
    return lowering.map(input.getType(), [&](ValueRange indices) {
      return lowering.read(input, order.originOf(indices));
    });
  });
}

/// Moves the `k` largest of the `length` entries of a row to its front.
void selectLargest(RowSorter sorter, std::optional<TopKMethod> wanted, int64_t k, int64_t length) {
  // While a heap is this much shorter than its row, few entries get into it.
  constexpr int64_t heapRatio = 64;
  TopKMethod method = wanted.value_or(k * heapRatio <= length ? TopKMethod::PartialSort
                                                              : TopKMethod::NthElementThenSort);
  if (method == TopKMethod::Sort)
    return sorter.sort(length);
  if (method == TopKMethod::PartialSort)
    return sorter.partialSort(k, length);
  sorter.nthElement(k - 1, length);
  if (method == TopKMethod::NthElementThenSort)
    sorter.sort(k - 1);
}

Values lowerTopK(Lowering &lowering, chlo::TopKOp op) {
  ScalarBuilder &b = lowering.builder;
  Value operand = op.getOperand();
  Type type = getElementTypeOrSelf(operand);
  RankedTensorType rows = op.getOperand().getType();
  const int64_t length = rows.getShape().back();
  auto name = op->getAttrOfType<StringAttr>(stablehlo::topKMethodAttribute);
  std::optional<TopKMethod> method = stablehlo::parseTopKMethod(name ? name.getValue() : "");

  // Booleans are a byte in memory.
  Type keyType = b.getIntegerType(std::max(type.getIntOrFloatBitWidth(), 8U));
  Value keys = lowering.map(rows.clone(keyType), [&](ValueRange indices) {
    return isa<FloatType>(type) ? totalOrderKey(b, lowering.read(operand, indices))
                                : lowering.readAs(keyType, operand, indices);
  });
  Value positions = lowering.map(rows.clone(b.getI32Type()), [&](ValueRange indices) {
    return b.make<arith::IndexCastOp>(b.getI32Type(), indices.back());
  });
  SmallVector<int64_t> extents(rows.getShape());
  extents.back() = RowSorter::pendingSize(length);
  Value pending = lowering.zeros(rows.clone(extents, b.getI32Type()));

  extents.back() = 1;
  auto sortRow = [&](ValueRange point, ValueRange buffers) {
    RowSorter sorter(b, {buffers[0], buffers[1], buffers[2]}, point.drop_back(),
                     type.isUnsignedInteger(), /*isStable=*/!method);
    selectLargest(sorter, method, static_cast<int64_t>(op.getK()), length);
  };
  SmallVector<bool> isParallel(extents.size(), true);
  Value order = lowering.updateEach({keys, positions, pending}, extents, isParallel, sortRow)[1];

  auto position = [&](ValueRange indices) { return b.make<tensor::ExtractOp>(order, indices); };
  auto value = [&](ValueRange indices) {
    Values origin(indices);
    origin.back() = b.make<arith::IndexCastOp>(b.getIndexType(), position(indices));
    return lowering.read(operand, origin);
  };
  return {lowering.map(op.getValues().getType(), value),
          lowering.map(op.getIndices().getType(), position)};
}

} // namespace

void addSortRules(Rules &rules) {
  rules.add(lowerSort);
  rules.add(lowerTopK);
}

} // namespace faltung::kernel
