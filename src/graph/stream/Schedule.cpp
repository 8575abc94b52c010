#include "graph/stream/Schedule.h"

#include "stablehlo/ops/ContractionOps.h"

#include <ranges>

using namespace mlir;

namespace faltung::graph {
namespace {

using Ends = SmallVector<std::optional<int64_t>>;

/// The furthest that a track's slab can go if the tracks that it reads go no further than `ends`.
std::optional<int64_t> findFurthestEnd(const Flow &flow, const Track &track, const Ends &ends) {
  if (llvm::none_of(track.reads, [&](auto read) { return ends[read.second].has_value(); }))
    return std::nullopt;
  auto isAvailable = [&](int64_t end) {
    auto hulls = track.cone->demand({end - 1, end}, flow.isOpen);
    return llvm::all_of(track.reads, [&](auto read) {
      return hulls[read.first].end <= ends[read.second].value_or(unbounded);
    });
  };
  constexpr int64_t far = int64_t{1} << 32;
  int64_t end = *std::ranges::partition_point(std::views::iota(-far, far), isAvailable) - 1;
  return end - llvm::mod(end, track.cone->grain());
}

Ends findEarliestEnds(const Schedule &schedule) {
  Ends ends;
  for (const Track &track : schedule.flow->tracks)
    ends.push_back(track.cone ? findFurthestEnd(*schedule.flow, track, ends)
                              : schedule.timings.front().slab);
  return ends;
}

void placeSlabs(Schedule &schedule) {
  const Flow &flow = *schedule.flow;
  size_t count = flow.tracks.size();
  Ends ends(count);
  if (flow.isOpen)
    for (auto [track, end, earliest] : llvm::zip(flow.tracks, ends, findEarliestEnds(schedule)))
      if (track.escapes || !track.cone)
        end = earliest;
  SmallVector<int64_t> begins(count, unbounded);
  auto require = [&](size_t track, int64_t end) {
    ends[track] = std::max(ends[track].value_or(end), end);
  };
  for (size_t index = count; index-- > 0;) {
    const Track &track = flow.tracks[index];
    Timing &timing = schedule.timings[index];
    if (!ends[index])
      ends[index] = findFurthestEnd(flow, track, ends);
    timing.end = ends[index].value_or(timing.slab);
    if (track.cone)
      timing.end += llvm::mod(-timing.end, track.cone->grain());
    timing.history = std::max<int64_t>(timing.rows().begin - begins[index], 0);
    // A row is read before it is overwritten.
    if (track.overwrites)
      require(flow.trackOf.at(track.overwrites), timing.end);
    if (track.reads.empty())
      continue;
    auto hulls = track.cone->demand(timing.rows(), flow.isOpen);
    for (auto [leaf, read] : track.reads) {
      require(read, hulls[leaf].end);
      begins[read] = std::min(begins[read], hulls[leaf].begin);
    }
  }
}

} // namespace

bool Schedule::isAligned(size_t index) const {
  const Track &track = flow->tracks[index];
  const Timing &timing = timings[index];
  return timing.end % timing.slab == 0 && timing.slab <= track.length &&
         timing.end + (steps - 1) * timing.slab == track.length &&
         (!track.overwrites || timing.end == timing.slab);
}

bool Schedule::skipsIdleSteps(size_t index) const {
  const Track &track = flow->tracks[index];
  if (flow->isOpen || !track.cone ||
      !track.cone->nodes[track.cone->core].value.getDefiningOp<stablehlo::ConvolutionOp>())
    return false;
  Range active = timings[index].activeSteps(track.length);
  return 32 * (steps - std::min(active.end, steps) + active.begin) > steps;
}

Schedule makeSchedule(std::shared_ptr<const Flow> flow, int64_t periods) {
  Schedule schedule{.flow = std::move(flow)};
  ArrayRef<Track> tracks = schedule.flow->tracks;
  for (const Track &track : tracks)
    schedule.timings.push_back({.slab = track.rate.of(periods * schedule.flow->period)});
  placeSlabs(schedule);

  Range steps{unbounded, -unbounded};
  for (auto [track, timing] : llvm::zip_equal(tracks, schedule.timings)) {
    Range active = timing.activeSteps(track.length);
    steps = {std::min(steps.begin, active.begin),
             track.escapes ? std::max(steps.end, active.end) : steps.end};
  }
  for (Timing &timing : schedule.timings)
    timing.end += steps.begin * timing.slab;
  schedule.steps = std::max<int64_t>(steps.end, steps.begin) - steps.begin;
  return schedule;
}

} // namespace faltung::graph
