// Ops that rearrange or repeat all of their operand's elements.
#include "graph/axes/Rules.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ShapeOps.h"

#include <numeric>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

Passages throughBroadcastInDim(BroadcastInDimOp op, Axis axis) {
  std::optional<int64_t> source = indexOf(op.getBroadcastDimensions(), axis.dimension);
  Passages passages;
  if (!source || shapeOf(op.getOperand())[*source] == 1)
    passages.push_back(alongEach(op, axis, {whole}));
  if (source && shapeOf(op.getOperand())[*source] == shapeOf(op)[axis.dimension])
    passages.push_back(along(op, axis, *source));
  return passages;
}

Passages throughBroadcast(BroadcastOp op, Axis axis) {
  int64_t source = axis.dimension - std::ssize(op.getBroadcastSizes());
  return {source < 0 ? alongEach(op, axis, {whole}) : along(op, axis, source)};
}

Piece::Results buildBroadcast(BroadcastOp op, const Piece &piece) {
  auto copy = cast<BroadcastOp>(piece.clone());
  copy.setBroadcastSizes(shapeOf(copy).take_front(op.getBroadcastSizes().size()));
  return {copy};
}

Passages throughTranspose(TransposeOp op, Axis axis) {
  return {along(op, axis, op.getPermutation()[axis.dimension])};
}

Passages throughReverse(ReverseOp op, Axis axis) {
  Passage passage = along(op, axis, axis.dimension);
  passage.operands[0]->isMirrored = llvm::is_contained(op.getDimensions(), axis.dimension);
  passage.isSeparable = !passage.operands[0]->isMirrored;
  return {passage};
}

/// A cast to a narrower type has a last dimension that its operand lacks.
Passages throughBitcast(BitcastConvertOp op, Axis axis) {
  if (axis.dimension == op.getOperand().getType().getRank())
    return {};
  return {along(op, axis, axis.dimension)};
}

/// How often the axis starts anew in the order of the tensor's elements.
int64_t rowsOf(Value tensor, Axis axis) {
  return productOf(shapeOf(tensor).take_front(axis.dimension)) * axis.runs;
}

/// Within a row, an operand's position covers `from` units and a result's position `to`.
Passages throughReshape(ReshapeOp op, Axis axis) {
  Passages passages;
  for (Axis source : findReshapedAxes(op, axis, op.getOperand())) {
    int64_t length = source.lengthIn(op.getOperand());
    int64_t units = std::lcm(length, axis.lengthIn(op));
    int64_t from = units / length, to = units / axis.lengthIn(op);
    WindowAxis overlap{.size = to + from - 1,
                       .stride = to,
                       .padLow = from - 1,
                       .padHigh = from - 1,
                       .inputDilation = from};
    passages.push_back({.op = op,
                        .axis = axis,
                        .operands = {Reach{.axis = source, .length = length, .window = overlap}},
                        .isSeparable = true});
  }
  return passages;
}

/// A range may start or end within a position of the operand.
Piece::Results buildReshape(ReshapeOp op, const Piece &piece) {
  Value x = piece.operands.front();
  int64_t rows = rowsOf(op, piece.passage.axis);
  int64_t given = productOf(shapeOf(x)) / rows, wanted = productOf(piece.shape()) / rows;
  if (given == wanted)
    return piece.clone()->getResults();
  int64_t perSource = given / piece.passage.operands.front()->axis.lengthIn(x);
  int64_t start = llvm::mod(piece.range.begin * (wanted / piece.range.size()), perSource);
  TensorBuilder &b = piece.b;
  return {b.reshape(b.sliceAxis(b.reshape(x, {rows, given}), 1, start, wanted), piece.shape())};
}

} // namespace

SmallVector<Axis> findReshapedAxes(Value from, Axis axis, Value to) {
  int64_t rows = rowsOf(from, axis);
  SmallVector<Axis> axes;
  for (int64_t dimension : llvm::reverse(llvm::seq(std::ssize(shapeOf(to))))) {
    int64_t before = rowsOf(to, {dimension}), size = shapeOf(to)[dimension], runs = rows / before;
    if (rows % before == 0 && size % runs == 0 && (runs == 1 || runs < size))
      axes.push_back({dimension, runs});
  }
  return axes;
}

void addShapeRules(Rules &rules) {
  rules.add(throughBroadcastInDim);
  rules.add(throughBroadcast, buildBroadcast);
  rules.add(throughTranspose);
  rules.add(throughReverse);
  rules.add(throughBitcast);
  rules.add(throughReshape, buildReshape);
}

} // namespace faltung::graph
