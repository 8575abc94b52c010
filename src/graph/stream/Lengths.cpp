#include "graph/stream/Lengths.h"

#include "stablehlo/building/Formulas.h"
#include "stablehlo/ops/SlicingOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// How the rows of a tensor that does not come from the input depend on where they are.
enum class Rows : uint8_t {
  Alike,
  /// By their position, as an iota's do.
  Counted,
  /// By a pattern, which takes the length of whatever it meets.
  Repeating,
  /// By the example's length.
  Fixed,
};

class LengthBuilder {
public:
  LengthBuilder(const Flow &flow, Tensor inputLength) : flow(flow), b(inputLength.builder()) {
    lengths.ofTracks[flow.tracks.front().values.front()] = inputLength;
    lengths.isTaken = inputLength > 0;
  }

  FailureOr<Lengths> run() {
    for (const Track &track : llvm::drop_begin(flow.tracks)) {
      cone = track.cone;
      for (const Cone::Node &node : cone->nodes)
        if (failed(visit(node)))
          return failure();
      passLengthsToPatterns();
      for (Value value : track.values)
        lengths.ofTracks[value] = lengthOf(cone->root());
    }
    return std::move(lengths);
  }

private:
  using Node = Cone::Node;

  /// Null unless it comes from the input.
  Tensor lengthOf(const Node &node) const { return {b, lengths.ofNodes.lookup(&node)}; }
  const Node &nodeOf(const Cone::Part &part) const { return cone->nodes[part.node]; }
  Rows rowsOf(const Cone::Part &part) const { return rows.lookup(&nodeOf(part)); }
  void require(Tensor condition) { lengths.isTaken = lengths.isTaken & condition; }

  static LogicalResult refuse(const Node &node, StringRef reason) {
    return emitError(node.value.getLoc()) << node.value.getDefiningOp()->getName().stripDialect()
                                          << " " << reason << ", so the model cannot be a stream";
  }

  LogicalResult visit(const Node &node) {
    if (node.kind == Cone::Kind::Leaf && lengths.ofTracks.contains(node.value)) {
      lengths.ofNodes[&node] = lengths.ofTracks.at(node.value);
      return success();
    }
    if (llvm::none_of(node.parts, [&](const Cone::Part &part) { return lengthOf(nodeOf(part)); })) {
      rows[&node] = classify(node);
      return success();
    }
    b.loc = node.value.getLoc();
    FailureOr<Tensor> length = node.kind == Cone::Kind::Margins  ? withMargins(node)
                               : node.kind == Cone::Kind::Joined ? joined(node)
                               : node.kind == Cone::Kind::Lookup ? resized(node)
                                                                 : windowed(node);
    if (succeeded(length))
      lengths.ofNodes[&node] = *length;
    return length;
  }

  Rows classify(const Node &node) const {
    if (node.kind == Cone::Kind::Repeating)
      return Rows::Repeating;
    if (node.kind != Cone::Kind::Piece)
      return node.kind == Cone::Kind::Positions ? Rows::Counted : Rows::Fixed;
    Rows own = Rows::Alike;
    for (const Cone::Part &part : node.parts)
      own = std::max(own, node.pads(part) || isFixed(part) ? Rows::Fixed : rowsOf(part));
    return own;
  }

  bool isFixed(const Cone::Part &part) const {
    return rowsOf(part) == Rows::Fixed ||
           (rowsOf(part) == Rows::Repeating && part.reach.window != WindowAxis());
  }

  void passLengthsToPatterns() {
    for (const Node &node : llvm::reverse(cone->nodes)) {
      Tensor length = lengthOf(node);
      if (!length)
        continue;
      for (const Cone::Part &part : node.parts)
        if (rowsOf(part) == Rows::Repeating && node.kind != Cone::Kind::Joined)
          lengths.ofNodes[&nodeOf(part)] = length;
      if (node.kind != Cone::Kind::Repeating)
        continue;
      const Pattern &pattern = node.pattern;
      require(length >= pattern.head + pattern.tail);
      if (pattern.tail > 0)
        require(equal(elementwise("remainder", {length, pattern.period}),
                      node.length % pattern.period));
    }
  }

  FailureOr<Tensor> resized(const Node &node) {
    const Cone::Part &looked = node.parts.front();
    const WindowAxis &window = looked.reach.window;
    const Pattern &table = nodeOf(node.parts.back()).pattern;
    if (rowsOf(node.parts.back()) != Rows::Repeating || !table.shortest ||
        table.advance * window.inputDilation != table.period * window.stride ||
        node.length * window.stride != looked.reach.length * window.inputDilation)
      return refuse(node, "resizes the axis in a way that depends on its length");
    Tensor units = lengthOf(nodeOf(looked)) * window.inputDilation;
    require(equal(elementwise("remainder", {units, window.stride}), 0));
    return units / window.stride;
  }

  FailureOr<Tensor> withMargins(const Node &node) {
    auto [operand, low, high] = node.margins;
    Tensor length = lengthOf(nodeOf(node.parts.front()));
    require(length >= std::max(low.reach(), high.reach()));
    return length + (low.size + high.size);
  }

  /// What follows the stream starts at a place that is not known ahead.
  FailureOr<Tensor> joined(const Node &node) {
    Tensor length;
    for (const Cone::Part &part : node.parts) {
      Tensor own = lengthOf(nodeOf(part));
      if (length && (own || rowsOf(part) != Rows::Alike))
        return refuse(node, "puts rows that differ from each other after the input's last");
      if (own)
        length = own + (node.length - nodeOf(part).length);
    }
    return length;
  }

  FailureOr<Tensor> windowed(const Node &node) {
    Tensor length;
    llvm::SmallDenseSet<Value> compared;
    for (const Cone::Part &part : node.parts) {
      if (isFixed(part))
        return refuse(node, "reads a tensor that has the example's length along the axis");
      if (node.value.getDefiningOp<SliceOp>() &&
          2 * node.length * part.reach.window.stride < part.reach.length)
        return refuse(node, "keeps only a short range of the axis");
      if (Tensor source = lengthOf(nodeOf(part)); source && compared.insert(source).second) {
        Tensor own = through(node, part.reach.window, source);
        if (length)
          require(equal(length, own));
        length = length ? length : own;
      }
    }
    return length;
  }

  Tensor through(const Node &node, const WindowAxis &window, Tensor length) {
    if (window == WindowAxis())
      return length;
    Operation *op = node.value.getDefiningOp();
    if (isa<ReshapeOp>(op) && window.stride > 1)
      require(equal(elementwise("remainder", {length * window.inputDilation, window.stride}), 0));
    int64_t extra = 1 - window.inputDilation + window.padLow + window.padHigh - window.span();
    Tensor places = max(length * window.inputDilation + (extra + window.stride), 0) / window.stride;
    if (!isa<SliceOp, ReshapeOp>(op))
      require((length > 0) & (places > 0));
    return places;
  }

  const Flow &flow;
  TensorBuilder &b;
  const Cone *cone = nullptr;
  Lengths lengths;
  DenseMap<const Node *, Rows> rows;
};

} // namespace

FailureOr<Lengths> buildLengths(const Flow &flow, Tensor inputLength) {
  return LengthBuilder(flow, inputLength).run();
}

} // namespace faltung::graph
