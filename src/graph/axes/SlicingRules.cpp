// Ops that remove or add elements at places that are known at compile time.
#include "graph/axes/Rules.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

Passages throughSlice(SliceOp op, Axis axis) {
  int64_t d = axis.dimension, size = shapeOf(op.getOperand())[d];
  if (shapeOf(op)[d] == size)
    return {along(op, axis, d)};
  return {along(op, axis, d,
                {.stride = op.getStrides()[d],
                 .padLow = -op.getStartIndices()[d],
                 .padHigh = op.getLimitIndices()[d] - size})};
}

Piece::Results buildSlice(SliceOp op, const Piece &piece) {
  Shape starts(op.getStartIndices()), steps(op.getStrides());
  starts[piece.dimension()] = 0;
  steps[piece.dimension()] = piece.window().stride;
  return {piece.b.slice(piece.operands.front(), starts, piece.shape(), steps)};
}

Passages throughPad(PadOp op, Axis axis) {
  int64_t d = axis.dimension;
  return {along(op, axis, d,
                {.padLow = op.getEdgePaddingLow()[d],
                 .padHigh = op.getEdgePaddingHigh()[d],
                 .inputDilation = op.getInteriorPadding()[d] + 1})};
}

Piece::Results buildPad(PadOp op, const Piece &piece) {
  Shape low(op.getEdgePaddingLow()), high(op.getEdgePaddingHigh());
  low[piece.dimension()] = piece.window().padLow;
  high[piece.dimension()] = piece.window().padHigh;
  auto copy = cast<PadOp>(piece.clone());
  copy.setEdgePaddingLow(low);
  copy.setEdgePaddingHigh(high);
  return {copy};
}

Passages throughConcatenate(ConcatenateOp op, Axis axis) {
  Passage passage = along(op, axis, axis.dimension);
  if (static_cast<int64_t>(op.getDimension()) != axis.dimension)
    return {passage};
  int64_t before = 0;
  for (std::optional<Reach> &reach : passage.operands) {
    reach->window.padLow = before;
    before += reach->length;
    reach->window.padHigh = axis.lengthIn(op) - before;
  }
  passage.isSeparable = false;
  return {passage};
}

Piece::Results buildConcatenate(ConcatenateOp op, const Piece &piece) {
  return {piece.b.concatenate(piece.operands, op.getDimension())};
}

} // namespace

void addSlicingRules(Rules &rules) {
  rules.add(throughSlice, buildSlice);
  rules.add(throughPad, buildPad);
  rules.add(throughConcatenate, buildConcatenate);
}

} // namespace faltung::graph
