// Sorts by one key, with TopK, which keeps equal elements in their order.
#include "onnx/export/Converter.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

/// A finite number for each element, in the same order. TopK has no place for a NaN.
Edge *keysOf(Converter &c, Edge *x, bool isTotalOrder) {
  if (x->element.isUnsignedInteger(64))
    return c.apply("Add", {c.widen(x), std::numeric_limits<int64_t>::min()});
  if (!isa<FloatType>(x->element))
    return c.widen(x);
  if (x->element.isF64())
    c.refuse("f64 cannot be sorted, since no wider type has room for its NaNs");
  x = c.cast(c.widen(x), c.b.builder.getF64Type());
  Edge *keys = c.apply("Where", {c.apply("IsNaN", {x}), 2e300, c.apply("Min", {x, 1e300})});
  if (!isTotalOrder)
    return keys;
  return c.apply("Where", {isNegative(c, x), c.apply("Sub", {keys, 1e-300}), keys});
}

Edge *orderOf(Converter &c, Edge *keys, int64_t axis, int64_t count, bool isDescending) {
  Shape shape = keys->shape;
  shape[axis] = count;
  Node &node = c.node("TopK", {keys, c.integers(count)},
                      {{"axis", axis}, {"largest", int64_t{isDescending}}});
  c.output(node, keys->element, shape);
  return c.output(node, c.b.builder.getI64Type(), shape);
}

Edge *pick(Converter &c, Edge *x, Edge *order, int64_t axis) {
  return c.cast(c.emit("GatherElements", {c.widen(x), order}, order->shape, {{"axis", axis}}),
                x->element);
}

Edges writeSortOp(Converter &c, SortOp op) {
  using enum ComparisonDirection;
  CompareOp test = graph::findKeyComparison(op);
  if (!test)
    c.refuse("ONNX can only sort by one key, with < or >");
  requireElementwise(op.getComparator());
  Edge *keys =
      keysOf(c, c[graph::buildKeys(c.b, op)], test.getCompareType() == ComparisonType::TOTALORDER);
  auto axis = int64_t(op.getDimension());
  Edge *order = orderOf(c, keys, axis, keys->shape[axis], test.getComparisonDirection() == GT);
  return llvm::map_to_vector<4>(op.getInputs(),
                                [&](Value x) { return pick(c, c[x], order, axis); });
}

} // namespace

Edges writeSort(Converter &c, Operation *op) {
  if (auto sort = dyn_cast<SortOp>(op))
    return writeSortOp(c, sort);
  auto largest = dyn_cast<chlo::TopKOp>(op);
  if (!largest)
    return {};
  Edge *x = c[largest.getOperand()];
  int64_t axis = x->rank() - 1;
  Edge *order = orderOf(c, keysOf(c, x, /*isTotalOrder=*/true), axis, int64_t(largest.getK()),
                        /*isDescending=*/true);
  return {pick(c, x, order, axis), c.cast(order, elementOf(largest.getIndices()))};
}

} // namespace faltung::onnx::writing
