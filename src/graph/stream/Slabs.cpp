#include "graph/stream/Slabs.h"

#include "stablehlo/building/Formulas.h"
#include "support/Invariant.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {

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
    SmallVector<Value> slabs = buildCone(index);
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
