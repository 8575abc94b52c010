// Data movement and elementwise ops that the library has only in a simpler form.
#include "graph/Lookups.h"
#include "targets/ttnn/RowLookup.h"
#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/preparation/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

/// Positions are computed in i32, where a large unsigned index would turn negative.
void makeIndicesSigned(TensorBuilder &b, OpOperand &indices) {
  if (Tensor x(b, indices.get()); storedTypeOf(x).isUnsignedInteger())
    indices.set(convert(min(x, INT32_MAX), b.builder.getI32Type()));
}

Value padWithData(TensorBuilder &b, PadOp op) {
  auto padded = [&](Value x) {
    return b.pad(x, op.getEdgePaddingLow(), op.getEdgePaddingHigh(), op.getInteriorPadding(),
                 b.full(0, {}, getElementTypeOrSelf(x)));
  };
  Tensor isInside = padded(b.full(1, shapeOf(op.getOperand()), b.builder.getI1Type()));
  return select(isInside, padded(op.getOperand()), Tensor(b, op.getPaddingValue()));
}

Value expandOnIntegers(Tensor x, Operation *op) {
  if (isa<NegOp>(op))
    return 0 - x;
  if (isa<AbsOp>(op))
    return max(x, 0 - x);
  if (isa<SignOp>(op))
    return max(min(x, 1), -1);
  if (isa<NotOp>(op))
    return elementwise("xor",
                       {x, x.elementType().isUnsignedInteger() ? highestOf(x.elementType()) : -1});
  return {};
}

} // namespace

Results expandMovement(TensorBuilder &b, Operation *op) {
  if (auto gather = dyn_cast<GatherOp>(op); gather && !RowLookup::of(gather)) {
    makeIndicesSigned(b, gather.getStartIndicesMutable());
    return {graph::flattenGather(b, gather)};
  }
  if (auto scatter = dyn_cast<ScatterOp>(op); scatter && op->getNumResults() == 1) {
    makeIndicesSigned(b, scatter.getScatterIndicesMutable());
    return {graph::flattenScatter(b, scatter)};
  }
  if (auto pad = dyn_cast<PadOp>(op); pad && !splatOf(pad.getPaddingValue()))
    return {padWithData(b, pad)};
  return {};
}

Results expandElementwise(TensorBuilder &b, Operation *op) {
  if (op->getNumOperands() == 0)
    return {};
  Tensor x(b, op->getOperand(0));
  if (auto test = dyn_cast<CompareOp>(op);
      test && test.getCompareType() == ComparisonType::TOTALORDER)
    return {
        compare(orderKeysOf(x), test.getComparisonDirection(), orderKeysOf({b, test.getRhs()}))};
  if (isa<RoundOp>(op)) {
    // Only a tie can differ from the rounding to even.
    Tensor even = elementwise("round_nearest_even", {x});
    return {select(equal(abs(x - even), 0.5), x + sign(x) * 0.5, even)};
  }
  bool isInteger = x.elementType().isInteger() && !x.elementType().isInteger(1);
  return only(isInteger ? expandOnIntegers(x, op) : Value());
}

} // namespace faltung::ttnn
