// Ops that address a tensor by the values of another. An axis passes if those values cannot move
// anything along it.
#include "graph/axes/Rules.h"
#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/SlicingOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// A slice of the full size can only start at 0, since its start is clamped.
Passages ifFullSize(Operation *op, Axis axis, Value slice) {
  if (shapeOf(slice)[axis.dimension] != shapeOf(op->getOperand(0))[axis.dimension])
    return {};
  return {along(op, axis, axis.dimension)};
}

Passages throughDynamicSlice(DynamicSliceOp op, Axis axis) { return ifFullSize(op, axis, op); }

Piece::Results buildDynamicSlice(DynamicSliceOp, const Piece &piece) {
  auto copy = cast<DynamicSliceOp>(piece.clone());
  copy.setSliceSizes(piece.shape());
  return {copy};
}

Passages throughDynamicUpdateSlice(DynamicUpdateSliceOp op, Axis axis) {
  return ifFullSize(op, axis, op.getUpdate());
}

Passages throughGather(GatherOp op, Axis axis) {
  GatherDimensionNumbersAttr numbers = op.getDimensionNumbers();
  if (std::optional<int64_t> offset = indexOf(numbers.getOffsetDims(), axis.dimension)) {
    int64_t source = otherAxes(op.getOperand(), numbers.getCollapsedSliceDims(),
                               numbers.getOperandBatchingDims())[*offset];
    int64_t rest = shapeOf(op.getOperand())[source] - op.getSliceSizes()[source];
    if (rest > 0 && llvm::is_contained(numbers.getStartIndexMap(), source))
      return {};
    return {alongEach(op, axis, {source, whole}, {.padHigh = -rest})};
  }
  int64_t batch = *indexOf(otherAxes(op, numbers.getOffsetDims()), axis.dimension);
  int64_t ofIndices = otherAxes(op.getStartIndices(), numbers.getIndexVectorDim())[batch];
  if (std::optional<int64_t> shared = indexOf(numbers.getStartIndicesBatchingDims(), ofIndices))
    return {alongEach(op, axis, {numbers.getOperandBatchingDims()[*shared], ofIndices})};
  return {alongEach(op, axis, {whole, ofIndices})};
}

Piece::Results buildGather(GatherOp op, const Piece &piece) {
  auto copy = cast<GatherOp>(piece.clone());
  if (llvm::is_contained(op.getDimensionNumbers().getOffsetDims(), piece.dimension())) {
    Shape sizes(op.getSliceSizes());
    sizes[piece.passage.operands.front()->axis.dimension] = shapeOf(copy)[piece.dimension()];
    copy.setSliceSizes(sizes);
  }
  // Indices that are sorted in each piece need not be once the pieces are joined.
  copy.removeIndicesAreSortedAttr();
  return {copy};
}

/// The result has the operand's dimensions, with the index's own in place of `dim`.
Passages throughIndexSelect(TorchIndexSelectOp op, Axis axis) {
  int64_t d = axis.dimension, first = op.getDimAttr().getInt(), shared = op.getBatchDims();
  first += first < 0 ? op.getOperand().getType().getRank() : 0;
  int64_t own = op.getIndex().getType().getRank() - shared;
  if (d < shared)
    return {alongEach(op, axis, {d, d})};
  if (d >= first && d < first + own)
    return {alongEach(op, axis, {whole, shared + d - first})};
  return {alongEach(op, axis, {d < first ? d : d - own + 1, whole})};
}

Passages throughScatter(ScatterOp op, Axis axis) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  Value input = op.getInputs().front(), updates = op.getUpdates().front();
  int64_t d = axis.dimension;
  auto passage = [&](std::optional<int64_t> ofIndices, int64_t ofUpdates) {
    SmallVector<std::optional<int64_t>> dimensions(op.getInputs().size(), d);
    dimensions.push_back(ofIndices);
    dimensions.append(op.getUpdates().size(), ofUpdates);
    return Passages{alongEach(op, axis, dimensions)};
  };
  if (std::optional<int64_t> shared = indexOf(numbers.getInputBatchingDims(), d)) {
    int64_t ofIndices = numbers.getScatterIndicesBatchingDims()[*shared];
    int64_t batch = ofIndices - (ofIndices > numbers.getIndexVectorDim());
    return passage(ofIndices, otherAxes(updates, numbers.getUpdateWindowDims())[batch]);
  }
  std::optional<int64_t> window =
      indexOf(otherAxes(input, numbers.getInsertedWindowDims(), numbers.getInputBatchingDims()), d);
  if (!window || llvm::is_contained(numbers.getScatterDimsToOperandDims(), d))
    return {};
  int64_t ofUpdates = numbers.getUpdateWindowDims()[*window];
  return shapeOf(updates)[ofUpdates] == shapeOf(input)[d] ? passage(whole, ofUpdates) : Passages();
}

Piece::Results buildScatter(ScatterOp, const Piece &piece) {
  auto copy = cast<ScatterOp>(piece.clone());
  copy.removeIndicesAreSortedAttr();
  return copy.getResults();
}

} // namespace

void addIndexingRules(Rules &rules) {
  rules.add(throughDynamicSlice, buildDynamicSlice);
  rules.add(throughDynamicUpdateSlice);
  rules.add(throughGather, buildGather);
  rules.add(throughIndexSelect);
  rules.add(throughScatter, buildScatter);
}

} // namespace faltung::graph
