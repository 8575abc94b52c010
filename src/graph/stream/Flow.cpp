#include "graph/stream/Flow.h"

#include "stablehlo/ops/ReductionOps.h"

#include <numeric>

using namespace mlir;

namespace faltung::graph {
namespace {

struct Motion {
  Axis axis;
  Rate rate;
  bool operator==(const Motion &) const = default;
};

/// Gives stages their cones, one after the other, in any order.
class Matcher {
public:
  /// `isInside` tells the values that exist only in slabs.
  Matcher(Cones &cones, std::function<bool(Value)> isInside)
      : cones(cones), isInside(std::move(isInside)) {}

  bool isMatched(size_t stage) const { return tracks.contains(stage); }

  /// Takes the axis that a reader asks for, or else one that goes along with what the stage reads.
  bool match(size_t stage) {
    for (Value result : cones.stages[stage].op->getResults()) {
      if (auto asked = motions.find(result); asked != motions.end()) {
        const Cone *cone = cones.find(stage, asked->second.axis);
        return cone && match(stage, *cone, asked->second.rate);
      }
    }
    return llvm::any_of(cones.all(stage), [&](const Cone *cone) {
      std::optional<Rate> rate = findTie(*cone);
      return rate && match(stage, *cone, *rate);
    });
  }

  bool match(size_t stage, const Cone &cone, Rate rate) {
    if (findInsideWhole(cone))
      return false;
    llvm::SmallDenseMap<Value, Motion> asked;
    for (const Cone::Node &node : cone.nodes) {
      std::optional<Rate> own = rate.times(node.rate);
      if (!own)
        return false;
      if (node.kind != Cone::Kind::Leaf)
        continue;
      Motion motion{node.axis, *own};
      Motion earlier =
          asked.try_emplace(node.value, motions.lookup_or(node.value, motion)).first->second;
      if (isInside(node.value) && (earlier != motion || totals.contains(node.value)))
        return false;
    }
    Track track{.values = cones.stages[stage].op->getResults(),
                .axis = cone.root().axis,
                .length = cone.root().length,
                .rate = rate,
                .cone = &cone};
    Motion motion{track.axis, rate};
    for (Value value : track.values)
      if (motions.contains(value) && (track.isTotal() || motions.at(value) != motion))
        return false;
    motions.insert_range(asked);
    for (Value value : track.values)
      track.isTotal() ? (void)totals.insert(value) : (void)(motions[value] = motion);
    tracks[stage] = std::move(track);
    return true;
  }

  /// A value that the cone needs whole, though it comes from one that exists only in slabs.
  Value findInsideWhole(const Cone &cone) const {
    const Value *found = llvm::find_if(cone.wholes.getArrayRef(), [&](Value whole) {
      return llvm::any_of(cones.stages.rootsOf(whole), isInside);
    });
    return found == cone.wholes.getArrayRef().end() ? Value() : *found;
  }

  DenseMap<Value, Motion> motions;
  std::map<size_t, Track> tracks;

private:
  std::optional<Rate> findTie(const Cone &cone) const {
    for (const Cone::Node &node : cone.nodes)
      if (auto known = motions.find(node.value); node.kind == Cone::Kind::Leaf &&
                                                 known != motions.end() &&
                                                 known->second.axis == node.axis)
        return known->second.rate.times(node.rate.inverse());
    return std::nullopt;
  }

  Cones &cones;
  std::function<bool(Value)> isInside;
  DenseSet<Value> totals;
};

/// Where a stage fails on an op in its midst, such as a reversal, that op is the one to name.
Operation *findObstacle(Cones &cones, size_t stage, const Matcher &matcher) {
  const Stage &failed = cones.stages[stage];
  if (isa<stablehlo::ReduceOp>(failed.op))
    return failed.op;
  for (const Cone *cone : cones.all(stage)) {
    Value whole = matcher.findInsideWhole(*cone);
    if (whole && llvm::any_of(cone->nodes, [&](const Cone::Node &n) { return n.value == whole; }))
      return whole.getDefiningOp();
  }
  return failed.core;
}

LogicalResult refuse(Operation *op, Axis axis) {
  InFlightDiagnostic error = emitError(op->getLoc());
  error << op->getName().stripDialect() << " needs all of dimension " << axis.dimension
        << " of the input";
  if (isa<stablehlo::ReduceOp>(op))
    error << ", as a norm or a mean over that dimension does";
  error << ", so the model cannot be a stream";
  error.attachNote() << "for a length that is known, a memory limit runs such a model in slabs";
  return error;
}

} // namespace

bool Flow::link() {
  trackOf.clear();
  period = 1;
  auto include = [&](std::optional<Rate> rate) {
    period = rate && llvm::isUInt<28>(period) ? std::lcm(period, rate->per) : unbounded;
  };
  for (auto [index, track] : llvm::enumerate(tracks)) {
    track.reads.clear();
    track.lastReader = index;
    for (auto [leaf, node] :
         llvm::enumerate(track.cone ? ArrayRef(track.cone->nodes) : ArrayRef<Cone::Node>())) {
      include(track.rate.times(node.rate));
      if (auto read = trackOf.find(node.value);
          node.kind == Cone::Kind::Leaf && read != trackOf.end()) {
        track.reads.emplace_back(leaf, read->second);
        tracks[read->second].lastReader = index;
      }
    }
    for (Value value : track.values)
      trackOf[value] = index;
  }
  return llvm::isUInt<28>(period);
}

std::optional<Flow> findFlow(Cones &cones, size_t first, size_t last, const Cone &seed) {
  const Stages &stages = cones.stages;
  Matcher matcher(cones, [&](Value value) { return stages.producerOf(value) >= first; });
  if (!matcher.match(last, seed, Rate()))
    return std::nullopt;
  auto isAsked = [&](Value result) { return matcher.motions.contains(result); };
  for (size_t stage = last; stage-- > first;)
    if (!matcher.match(stage) && llvm::any_of(stages[stage].op->getResults(), isAsked))
      return std::nullopt;
  // What is left are side branches that end within the region.
  for (size_t stage = first; stage < last; ++stage)
    if (!matcher.isMatched(stage) && !matcher.match(stage))
      return std::nullopt;

  Flow flow;
  for (Track &track : llvm::make_second_range(matcher.tracks)) {
    track.escapes = llvm::any_of(track.values, [&](Value value) {
      ArrayRef<size_t> readers = stages.readersOf(value);
      return stages.isResult(value) || (!readers.empty() && readers.back() > last);
    });
    flow.tracks.push_back(std::move(track));
  }
  return flow.link() ? std::optional(std::move(flow)) : std::nullopt;
}

FailureOr<Flow> findOpenFlow(Cones &cones, Value input, Axis axis) {
  const Stages &stages = cones.stages;
  DenseSet<Value> growing{input};
  Matcher matcher(cones, [&](Value value) { return growing.contains(value); });
  matcher.motions[input] = {axis, Rate()};
  Flow flow{.tracks = {{.values = {input}, .axis = axis, .length = axis.lengthIn(input)}},
            .isOpen = true};
  for (auto [index, stage] : llvm::enumerate(stages.all())) {
    if (llvm::none_of(stage.inputs, [&](Value value) { return growing.contains(value); }))
      continue;
    if (!matcher.match(index))
      return refuse(findObstacle(cones, index, matcher), axis);
    Track &track = flow.tracks.emplace_back(matcher.tracks.at(index));
    if (track.isTotal() && !stages.readersOf(track.values.front()).empty())
      return refuse(stage.op, axis);
    track.escapes = llvm::any_of(track.values, [&](Value v) { return stages.isResult(v); });
    growing.insert_range(track.values);
    // Only what comes from the input says where the axis is.
    for (const Cone::Node &node : track.cone->nodes)
      if (!growing.contains(node.value))
        matcher.motions.erase(node.value);
  }
  if (!flow.link())
    return emitError(input.getLoc()) << "the model's strides need too many frames for one step";
  return flow;
}

} // namespace faltung::graph
