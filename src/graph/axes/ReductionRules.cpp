// Ops that combine or order the elements of a row or a window.
#include "graph/axes/Rules.h"
#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/ChloOps.h"
#include "stablehlo/ops/ReductionOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

Passages throughReduce(ReduceOp op, Axis axis) {
  return {along(op, axis, otherAxes(op->getOperand(0), op.getDimensions())[axis.dimension])};
}

Passages throughReduceWindow(ReduceWindowOp op, Axis axis) {
  return {along(op, axis, axis.dimension, op.getWindow()[axis.dimension])};
}

Piece::Results buildReduceWindow(ReduceWindowOp op, const Piece &piece) {
  auto copy = cast<ReduceWindowOp>(piece.clone());
  if (!piece.passage.isSeparable) {
    Window window = op.getWindow();
    window[piece.dimension()] = piece.window();
    copy.setPaddingAttr(WindowAttributes::of(op.getContext(), window).padding);
  }
  return copy.getResults();
}

Passages throughSelectAndScatter(SelectAndScatterOp op, Axis axis) {
  if (op.getWindow()[axis.dimension] != WindowAxis())
    return {};
  return {along(op, axis, axis.dimension)};
}

/// `sorted` counts from the end if it is negative.
Passages acrossRows(Operation *op, Axis axis, int64_t sorted) {
  if (axis.dimension == sorted || axis.dimension == sorted + std::ssize(shapeOf(op->getOperand(0))))
    return {};
  return {along(op, axis, axis.dimension)};
}

Passages throughSort(SortOp op, Axis axis) { return acrossRows(op, axis, op.getDimension()); }

Passages throughTopK(chlo::TopKOp op, Axis axis) { return acrossRows(op, axis, -1); }

} // namespace

void addReductionRules(Rules &rules) {
  rules.add(throughReduce);
  rules.add(throughReduceWindow, buildReduceWindow);
  rules.add(throughSelectAndScatter);
  rules.add(throughSort);
  rules.add(throughTopK);
}

} // namespace faltung::graph
