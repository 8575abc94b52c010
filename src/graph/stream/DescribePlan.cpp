#include "graph/stream/Plan.h"
#include "support/Locations.h"

using namespace mlir;

namespace faltung::graph {
namespace {

class Describer {
public:
  Describer(MLIRContext *context, const Plan &plan) : b(context), plan(plan) {}

  ArrayAttr run() {
    for (const StageRegion &region : plan.partition.regions)
      if (region.loop)
        describeLoop(region, *region.loop);
    for (Value value : plan.recomputed)
      describeTensor(value, "again");
    return b.getArrayAttr(entries);
  }

private:
  NamedAttribute text(StringRef name, StringRef value) { return {name, b.getStringAttr(value)}; }
  NamedAttribute number(StringRef name, int64_t value) {
    return {name, b.getI64IntegerAttr(value)};
  }
  NamedAttribute place(StringRef name, size_t stage) {
    return text(name, describeLocation(plan.stages()[stage].core->getLoc()));
  }

  void describeLoop(const StageRegion &region, const Schedule &schedule) {
    ArrayRef<Track> tracks = schedule.flow->tracks;
    int64_t carried = 0;
    for (auto [track, timing] : llvm::zip_equal(tracks, schedule.timings))
      carried += timing.history > 0 ? bytesOf(track, timing.carried()) : 0;
    // The axis of a norm's sums is that of a reshaped tensor, which the user has not seen.
    size_t shown = tracks.size() - 1;
    while (shown > 0 && tracks[shown].isTotal())
      --shown;
    entries.push_back(b.getDictionaryAttr(
        {text("kind", "region"), place("first", region.first), place("last", region.last),
         number("dimension", tracks[shown].axis.dimension), number("length", tracks[shown].length),
         number("slab", schedule.timings[shown].slab), number("steps", schedule.steps),
         number("carried", carried)}));
    for (const Track &track : tracks) {
      Value value = track.values.front();
      if (track.isTotal()) {
        describeBarrier(*plan.stages().producerOf(value));
      } else if (track.escapes && !plan.stages().isResult(value)) {
        describeTensor(value, track.overwrites              ? "in place"
                              : plan.inFile.contains(value) ? "file"
                                                            : "whole");
        for (size_t reader : plan.stages().readersOf(value))
          if (!passes(reader, value, track.axis))
            describeBarrier(reader);
      }
    }
  }

  bool passes(size_t stage, Value value, Axis axis) const {
    return llvm::any_of(plan.partitioner->cones.all(stage), [&](const Cone *cone) {
      return cone->root().kind != Cone::Kind::Total &&
             llvm::any_of(cone->nodes,
                          [&](const Cone::Node &n) { return n.value == value && n.axis == axis; });
    });
  }

  void describeBarrier(size_t stage) {
    Attribute barrier = b.getDictionaryAttr(
        {text("kind", "barrier"), text("op", plan.stages()[stage].core->getName().stripDialect()),
         place("place", stage)});
    // The mean and the variance of a norm are one barrier to the user.
    if (barriers.insert(stage).second && (entries.empty() || entries.back() != barrier))
      entries.push_back(barrier);
  }

  void describeTensor(Value value, StringRef kept) {
    entries.push_back(b.getDictionaryAttr({text("kind", "tensor"),
                                           text("type", stablehlo::describe(value.getType())),
                                           text("place", describeLocation(value.getLoc())),
                                           number("bytes", bytesOf(value)), text("kept", kept)}));
  }

  Builder b;
  const Plan &plan;
  SmallVector<Attribute> entries;
  DenseSet<size_t> barriers;
};

} // namespace

ArrayAttr describePlan(MLIRContext *context, const Plan &plan) {
  return Describer(context, plan).run();
}

} // namespace faltung::graph
