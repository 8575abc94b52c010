// Computes the slab of one track from those that it reads.
#include "graph/stream/Slabs.h"

#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/SlicingOps.h"
#include "support/Invariant.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {

/// Builds ranges of the nodes of one track's cone.
class Slabs::ConeBuilder {
public:
  ConeBuilder(Slabs &owner, size_t track)
      : owner(owner), b(owner.b), cone(*owner.flow.tracks[track].cone), slab(owner.rowsOf(track)) {}

  SmallVector<Value> run() { return build(cone.nodes.size() - 1, slab.first); }

private:
  using Node = Cone::Node;

  MovingRows moving(const Node &node, Range range) const {
    return {range, node.rate.of(slab.slab), slab.step, slab.steps};
  }

  Tensor lengthOf(const Node &node) const {
    Value length = owner.lengths.lookup(&node);
    return length ? Tensor(b, length) : position(b, node.length);
  }

  Tensor whole(Value old) const { return {b, owner.wholes.get(old)}; }

  Tensor piece(const Cone::Part &part, Range range) {
    return {b, build(part.node, part.reach.of(range)).front()};
  }

  SmallVector<Value> build(size_t index, Range range) {
    std::tuple key(index, range.begin, range.end);
    if (auto known = built.find(key); known != built.end())
      return known->second;
    const Node &node = cone.nodes[index];
    llvm::SaveAndRestore place(b.loc, node.kind == Cone::Kind::Leaf ? b.loc : node.value.getLoc());
    SmallVector<Value> values = build(node, range);
    return built[key] = values;
  }

  SmallVector<Value> build(const Node &node, Range range) {
    switch (node.kind) {
    case Cone::Kind::Leaf:
      return {owner.read(node.value, node.axis, moving(node, range))};
    case Cone::Kind::Piece:
      return buildPiece(node, range);
    case Cone::Kind::Positions:
      return {b.broadcast(
          convert(moving(node, range).positions(), tensorTypeOf(node.value).getElementType()),
          node.axis.resized(node.value, range.size()), node.axis.dimension)};
    case Cone::Kind::Repeating:
      return {readPattern(node.pattern, node.axis.dimension, moving(node, range).positions(),
                          lengthOf(node))};
    case Cone::Kind::Margins:
      return {buildMargins(node, range)};
    case Cone::Kind::Joined:
      return {buildJoined(node, range)};
    case Cone::Kind::Lookup:
      return {buildLookup(node, range)};
    case Cone::Kind::Total:
      return {buildTotal(node, range)};
    }
    return {};
  }

  /// The part's piece, with the scalar `fill` in the rows beyond its ends.
  Tensor padded(const Cone::Part &part, Range range, Tensor fill) {
    const Node &source = cone.nodes[part.node];
    Tensor x = piece(part, range);
    MovingRows rows = moving(source, part.reach.of(range));
    if (rows.stayWithin(source.length))
      return x;
    Tensor positions = rows.positions();
    return selectRows((positions >= 0) & (positions < lengthOf(source)), source.axis.dimension, x,
                      fill);
  }

  Tensor paddingOf(Operation *op, unsigned operand) const {
    if (isa<ConvolutionOp>(op))
      return b.full(0, {}, tensorTypeOf(op->getOperand(0)).getElementType());
    invariant(isa<PadOp, ReduceWindowOp>(op), "an op that pads has a value to pad with");
    return whole(op->getOperand(operand + op->getNumResults()));
  }

  SmallVector<Value> buildPiece(const Node &node, Range range) {
    Operation *op = node.passage.op;
    SmallVector<Value> pieces(op->getNumOperands());
    for (const Cone::Part &part : node.parts)
      pieces[part.operand] = convert(
          node.pads(part) ? padded(part, range, paddingOf(op, part.operand)) : piece(part, range),
          tensorTypeOf(op->getOperand(part.operand)).getElementType());
    for (auto [value, operand] : llvm::zip_equal(pieces, op->getOperands()))
      value = value ? value : whole(operand);
    return node.passage.build(b, range, pieces);
  }

  Tensor buildMargins(const Node &node, Range range) {
    const Cone::Part &part = node.parts.front();
    const Node &source = cone.nodes[part.node];
    auto [operand, low, high] = node.margins;
    Tensor own = moving(source, {range.begin - low.size, range.end - low.size}).positions();
    Tensor copied = own;
    if (low.size > 0)
      copied = select(own < 0, own * -low.step + (low.depth - low.step), copied);
    if (high.size > 0) {
      Tensor length = lengthOf(source);
      copied =
          select(own >= length, (length - own) * high.step + (length - (high.depth + 1)), copied);
    }
    return gatherRows(piece(part, range), node.axis.dimension,
                      copied - moving(source, part.reach.of(range)).start());
  }

  Tensor buildJoined(const Node &node, Range range) {
    Tensor positions = moving(node, range).positions(), joined, start;
    for (const Cone::Part &part : node.parts) {
      Tensor x = piece(part, range), length = lengthOf(cone.nodes[part.node]);
      joined = joined ? selectRows(positions >= start, node.axis.dimension, x, joined) : x;
      start = start ? start + length : length;
    }
    return joined;
  }

  Tensor buildLookup(const Node &node, Range range) {
    const Cone::Part &looked = node.parts.front();
    const Node &source = cone.nodes[looked.node];
    Tensor x = piece(looked, range), table = piece(node.parts.back(), range);
    Tensor rows = min(max(convert(table, b.builder.getI64Type()), 0), lengthOf(source) - 1) -
                  moving(source, looked.reach.of(range)).start();
    auto gather = cast<GatherOp>(b.builder.clone(*node.passage.op));
    gather->setOperands({x, rows});
    gather.removeIndicesAreSortedAttr();
    gather.getResult().setType(gather.getType().clone(node.axis.resized(node.value, range.size())));
    return {b, gather};
  }

  Tensor buildTotal(const Node &node, Range range) {
    auto op = node.value.getDefiningOp<ReduceOp>();
    Tensor init = whole(op->getOperand(1));
    return b.reduce(widen(padded(node.parts.front(), range, init)), widen(init),
                    combinerOf(op).value_or(""), op.getDimensions());
  }

  Slabs &owner;
  TensorBuilder &b;
  const Cone &cone;
  MovingRows slab;
  std::map<std::tuple<size_t, int64_t, int64_t>, SmallVector<Value>> built;
};

SmallVector<Value> Slabs::buildCone(size_t track) { return ConeBuilder(*this, track).run(); }

} // namespace faltung::graph
