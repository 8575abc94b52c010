// Ops without operands.
#include "graph/axes/Rules.h"
#include "stablehlo/ops/ConstantOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

Passages throughConstant(ConstantOp op, Axis axis) {
  return {{.op = op, .axis = axis, .isSeparable = static_cast<bool>(splatOf(op))}};
}

Piece::Results buildConstant(ConstantOp op, const Piece &piece) {
  if (DenseElementsAttr splat = splatOf(op))
    return {piece.b.constant(splat.resizeSplat(splat.getType().clone(piece.shape())))};
  return {sliceRange(piece.b, op, piece.passage.axis, piece.range)};
}

Passages throughIota(IotaOp op, Axis axis) {
  bool counts = static_cast<int64_t>(op.getIotaDimension()) == axis.dimension;
  return {{.op = op, .axis = axis, .isSeparable = !counts}};
}

/// Counts in integers, since a narrow float would round both the start and the sum.
Piece::Results buildIota(IotaOp op, const Piece &piece) {
  if (piece.passage.isSeparable || piece.range.begin == 0)
    return piece.clone()->getResults();
  TensorBuilder &b = piece.b;
  Type integer = b.builder.getIntegerType(llvm::isInt<32>(piece.range.end) ? 32 : 64);
  Value counted = b.add(b.iota(piece.shape(), integer, piece.dimension()),
                        b.full(piece.range.begin, piece.shape(), integer));
  return {b.convert(counted, op.getType().getElementType())};
}

} // namespace

void addSourceRules(Rules &rules) {
  rules.add(throughConstant, buildConstant);
  rules.add(throughIota, buildIota);
}

} // namespace faltung::graph
