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

Slabs::Slabs(TensorBuilder &b, const Schedule &schedule, const Layouts &layouts, Wholes &wholes)
    : b(b), schedule(schedule), flow(*schedule.flow), layouts(layouts), wholes(wholes) {
  for (auto [track, timing] : llvm::zip_equal(flow.tracks, schedule.timings)) {
    if (timing.history > 0)
      llvm::append_range(carried, track.values);
    if (track.cone)
      for (Value whole : track.cone->wholes)
        wholes.get(whole);
  }
}

Form Slabs::formOf(size_t track, Value value) const {
  return layouts.channelsLast(value, flow.tracks[track].axis);
}

MovingRows Slabs::rowsOf(size_t track) const {
  const Timing &timing = schedule.timings[track];
  return {timing.rows(), timing.slab, step, flow.isOpen ? 0 : schedule.steps};
}

SmallVector<RankedTensorType> Slabs::historyTypes() const {
  return llvm::map_to_vector(carried, [&](Value value) {
    size_t track = flow.trackOf.at(value);
    return formOf(track, value).typeOf(value, schedule.timings[track].carried());
  });
}

void Slabs::startStep(Value number, ValueRange histories, NodeLengths nodeLengths) {
  step = {b, number};
  lengths = std::move(nodeLengths);
  for (auto [value, history] : llvm::zip_equal(carried, histories))
    held[value].history = {b, history};
}

SmallVector<Value> Slabs::finishStep() const {
  return llvm::map_to_vector(carried, [&](Value value) -> Value { return held.at(value).history; });
}

void Slabs::give(size_t track, Tensor slab) { hold(track, slab); }

SmallVector<Tensor> Slabs::compute(size_t index) {
  const Track &track = flow.tracks[index];
  b.loc = track.values.front().getLoc();
  auto computeKept = [&](ValueRange) {
    SmallVector<Value> slabs = ConeBuilder(*this, index).run();
    for (auto [slab, value] : llvm::zip_equal(slabs, track.values))
      slab = track.isTotal() ? slab : formOf(index, value).keep(b, slab);
    return slabs;
  };
  SmallVector<Value> slabs;
  if (schedule.skipsIdleSteps(index)) {
    const Timing &timing = schedule.timings[index];
    Range active = timing.activeSteps(track.length);
    RankedTensorType type = formOf(index, track.values[0]).typeOf(track.values[0], timing.slab);
    auto idle = [&](ValueRange) {
      return SmallVector<Value>{b.zeros(type.getShape(), type.getElementType())};
    };
    slabs = {b.create({.name = "stablehlo.if",
                       .operands = {(step >= active.begin) & (step < active.end)},
                       .type = type,
                       .bodies = {computeKept, idle}})};
    slabs.front().getDefiningOp()->setAttr(
        stepsAttributeName, b.builder.getI64IntegerAttr(std::max<int64_t>(
                                std::min(active.end, schedule.steps) - active.begin, 0)));
  } else {
    slabs = computeKept({});
  }
  auto tensors = llvm::map_to_vector(slabs, [&](Value slab) { return Tensor(b, slab); });
  hold(index, tensors);
  return SmallVector<Tensor>(tensors);
}

/// A ring gets its slab at once. A short history is replaced as soon as it has been read, since
/// the slab can go then.
void Slabs::hold(size_t index, ArrayRef<Tensor> slabs) {
  const Timing &timing = schedule.timings[index];
  for (auto [value, slab] : llvm::zip_equal(flow.tracks[index].values, slabs)) {
    Held &own = held[value];
    own.slab = slab;
    if (timing.hasRing())
      own.history =
          updateRows(own.history, formOf(index, value).dimension(),
                     elementwise("remainder", {step * timing.slab, timing.carried()}), slab);
  }
  for (Value value : carried) {
    size_t track = flow.trackOf.at(value);
    const Timing &read = schedule.timings[track];
    if (flow.tracks[track].lastReader == index && !read.hasRing())
      held[value].history = b.sliceAxis(held[value].slab, formOf(track, value).dimension(),
                                        read.slab - read.history, read.history);
  }
}

Tensor Slabs::read(Value value, Axis axis, const MovingRows &rows) {
  auto found = flow.trackOf.find(value);
  if (found == flow.trackOf.end()) {
    Form form = wholes.isChannelsLast(value) ? layouts.channelsLast(value, axis)
                                             : Layouts::asItIs(value, axis);
    return form.restore(b, readRows(form.keep(b, wholes.get(value)), form.dimension(), rows));
  }
  const Timing &timing = schedule.timings[found->second];
  Form form = formOf(found->second, value);
  int64_t d = form.dimension();
  // Counted from the start of the slab.
  Range range{rows.first.begin - timing.rows().begin, rows.first.end - timing.rows().begin};
  invariant(range.begin >= -timing.history && range.end <= timing.slab && rows.slab == timing.slab,
            "a step has the rows that it reads");
  auto [history, slab] = held.at(value);
  if (timing.hasRing()) {
    int64_t size = timing.carried();
    MovingRows places{{range.begin + size, range.end + size}, timing.slab, step};
    return form.restore(
        b, gatherRows(history, d, elementwise("remainder", {places.positions(), size})));
  }
  SmallVector<Value> parts;
  if (int64_t end = std::min<int64_t>(range.end, 0); range.begin < end)
    parts.push_back(b.sliceAxis(history, d, timing.history + range.begin, end - range.begin));
  if (int64_t begin = std::max<int64_t>(range.begin, 0); begin < range.end)
    parts.push_back(b.sliceAxis(slab, d, begin, range.end - begin));
  return form.restore(b, b.concatenate(parts, d));
}

} // namespace faltung::graph
