#include "graph/stream/Loop.h"

#include "graph/stream/Slabs.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// The state is the counter, the tensors that escape, and the histories.
class LoopBuilder {
public:
  LoopBuilder(const Schedule &schedule, const Plan &plan, const Layouts &layouts, Wholes &wholes)
      : schedule(schedule), tracks(schedule.flow->tracks), plan(plan), wholes(wholes),
        b(wholes.builder, tracks.back().values.front().getLoc()),
        slabs(b, schedule, layouts, wholes) {}

  void run() {
    SmallVector<Value> state{position(b, 0)};
    for (auto [index, track] : llvm::enumerate(tracks))
      for (Value value : track.escapes ? ArrayRef(track.values) : ArrayRef<Value>())
        state.push_back(addSink(index, value));
    for (RankedTensorType type : slabs.historyTypes())
      state.push_back(b.zeros(type.getShape(), type.getElementType()));
    state = b.whileLoop(
        state, [&](ValueRange now) -> Value { return Tensor(b, now.front()) < schedule.steps; },
        [&](ValueRange now) { return buildStep(now); });

    Operation *loop = state.front().getDefiningOp();
    loop->setAttr(stepsAttributeName, b.builder.getI64IntegerAttr(schedule.steps));
    for (const auto &[name, places] :
         {std::pair(unsetAttributeName, unset), {inFileAttributeName, filed}})
      if (!places.empty())
        loop->setAttr(name, b.builder.getDenseI64ArrayAttr(places));
    for (auto [value, sink] : sinks) {
      b.loc = value.getLoc();
      Value written = state[sink.place];
      wholes.set(value, tracks[sink.track].isTotal()
                            ? b.convert(written, tensorTypeOf(value).getElementType())
                            : formOf(value).restore(b, written));
    }
  }

private:
  struct Sink {
    size_t track;
    int64_t place;
  };

  Form formOf(Value value) const {
    size_t track = schedule.flow->trackOf.at(value);
    return plan.stages().isResult(value) ? Layouts::asItIs(value, tracks[track].axis)
                                         : slabs.formOf(track, value);
  }

  /// Gives its first value.
  Value addSink(size_t index, Value value) {
    const Track &track = tracks[index];
    int64_t place = std::ssize(sinks) + 1;
    sinks[value] = {index, place};
    if (track.isTotal())
      return expand(widen({b, wholes.get(value.getDefiningOp()->getOperand(1))}), shapeOf(value));
    if (track.overwrites && value == track.values.front())
      return formOf(track.overwrites).keep(b, wholes.get(track.overwrites));
    unset.push_back(place);
    if (plan.inFile.contains(value))
      filed.push_back(place);
    RankedTensorType type = formOf(value).typeOf(value, track.length);
    return b.zeros(type.getShape(), type.getElementType());
  }

  SmallVector<Value> buildStep(ValueRange now) {
    SmallVector<Value> next(now.take_front(sinks.size() + 1));
    slabs.startStep(now.front(), now.drop_front(next.size()));
    SmallVector<std::pair<Value, Tensor>> inPlace;
    for (auto [index, track] : llvm::enumerate(tracks)) {
      if (!track.cone) {
        Value source = track.values.front();
        const Track *sink =
            llvm::find_if(tracks, [&](const Track &other) { return other.overwrites == source; });
        slabs.give(index, readRows({b, now[sinks[sink->values.front()].place]},
                                   formOf(source).dimension(), slabs.rowsOf(index)));
        continue;
      }
      for (auto [value, slab] : llvm::zip_equal(track.values, slabs.compute(index))) {
        if (track.overwrites)
          inPlace.emplace_back(value, slab);
        else if (track.escapes)
          write(next, value, slab);
      }
    }
    // Last, so that a back end which reads the source only as it needs it must not copy it.
    for (auto [value, slab] : inPlace)
      write(next, value, slab);
    next.front() = Tensor(b, now.front()) + 1;
    llvm::append_range(next, slabs.finishStep());
    return next;
  }

  void write(MutableArrayRef<Value> state, Value value, Tensor slab) {
    auto [track, place] = sinks[value];
    b.loc = value.getLoc();
    Tensor whole(b, state[place]);
    if (tracks[track].isTotal()) {
      state[place] = b.elementwise(combinerOf(value.getDefiningOp()).value_or(""), {whole, slab});
      return;
    }
    Form form = formOf(value);
    slab = form.keep(b, slabs.formOf(track, value).restore(b, slab));
    MovingRows rows = slabs.rowsOf(track);
    state[place] = schedule.isAligned(track)
                       ? updateRows(whole, form.dimension(), rows.start(), slab)
                       : writeRows(whole, form.dimension(), rows, slab);
  }

  const Schedule &schedule;
  ArrayRef<Track> tracks;
  const Plan &plan;
  Wholes &wholes;
  TensorBuilder b;
  Slabs slabs;
  llvm::MapVector<Value, Sink> sinks;
  SmallVector<int64_t> unset, filed;
};

} // namespace

void buildLoop(const Schedule &schedule, const Plan &plan, const Layouts &layouts, Wholes &wholes) {
  wholes.forgetInlined();
  LoopBuilder(schedule, plan, layouts, wholes).run();
  wholes.forgetInlined();
}

} // namespace faltung::graph
