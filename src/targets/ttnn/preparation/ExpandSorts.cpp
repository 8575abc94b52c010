// The library sorts finite floats. Any other order is that of an i32, whose two halves are such
// floats: a stable sort by the lower one and then by the upper one gives it exactly.
#include "graph/Bodies.h"
#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/preparation/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

/// The positions that sort the last axis of `x`.
Tensor orderOf(Tensor x, bool isDescending) {
  Type f32 = x.builder().builder.getF32Type(), element = x.elementType();
  Tensor keys = orderKeysOf(x);
  if (isDescending)
    keys = elementwise("xor", {keys, -1});
  if (element.isInteger() && element.getIntOrFloatBitWidth() <= 16)
    return callArgsort(convert(keys, f32));
  Tensor upper = convert(elementwise("shift_right_arithmetic", {keys, 16}), f32);
  if (element.isBF16())
    return callArgsort(upper);
  Tensor first = callArgsort(convert(keys & 0xFFFF, f32));
  return callTakeAlong(first, callArgsort(callTakeAlong(upper, first)));
}

Results expandSortOp(TensorBuilder &b, SortOp op) {
  CompareOp test = graph::findKeyComparison(op);
  if (!test || graph::findScalarOnlyOp(op.getComparator()))
    return {};
  Tensor keys(b, graph::buildKeys(b, op));
  if (isa<FloatType>(keys.elementType()) && test.getCompareType() != ComparisonType::TOTALORDER)
    keys = select(equal(keys, 0), 0, keys);
  int64_t last = keys.rank() - 1, axis = (int64_t(op.getDimension()) + keys.rank()) % keys.rank();
  Tensor order = orderOf(b.moveAxis(keys, axis, last),
                         test.getComparisonDirection() == ComparisonDirection::GT);
  return llvm::map_to_vector(op.getInputs(), [&](Value x) -> Value {
    auto iota = x.getDefiningOp<IotaOp>();
    bool isPositions = iota && int64_t(iota.getIotaDimension()) == axis;
    return b.moveAxis(isPositions ? convert(order, getElementTypeOrSelf(x))
                                  : callTakeAlong(b.moveAxis(x, axis, last), order),
                      last, axis);
  });
}

} // namespace

Tensor orderKeysOf(Tensor x) {
  TensorBuilder &b = x.builder();
  Type i32 = b.builder.getI32Type();
  if (storedTypeOf(x).isUnsignedInteger())
    return elementwise("xor", {convert(x, i32), INT32_MIN});
  if (x.elementType().isInteger())
    return convert(x, i32);
  // The bits of negative floats count the other way.
  Tensor bits = b.bitcast(convert(x, b.builder.getF32Type()), x.shape(), i32);
  return select(notEqual(x, x), INT32_MAX,
                select(bits < 0, elementwise("xor", {bits, INT32_MAX}), bits));
}

Results expandSort(TensorBuilder &b, Operation *op) {
  if (auto sort = dyn_cast<SortOp>(op))
    return expandSortOp(b, sort);
  auto largest = dyn_cast<chlo::TopKOp>(op);
  if (!largest)
    return {};
  Tensor x(b, largest.getOperand());
  Tensor order =
      b.sliceAxis(orderOf(x, /*isDescending=*/true), x.rank() - 1, 0, int64_t(largest.getK()));
  return {callTakeAlong(x, order), convert(order, getElementTypeOrSelf(largest.getIndices()))};
}

} // namespace faltung::ttnn
