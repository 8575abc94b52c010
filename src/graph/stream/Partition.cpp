#include "graph/stream/Partition.h"

#include "graph/stream/Overwriting.h"

#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

using namespace mlir;

namespace faltung::graph {
namespace {

/// Regions of up to so many stages are tried everywhere, and longer ones only between likely cuts.
constexpr size_t shortRegion = 5;

/// How many periods the flow's longest track has.
int64_t countPeriods(const Flow &flow) {
  int64_t periods = 0;
  for (const Track &track : flow.tracks)
    periods = std::max(periods, divideUp(track.length, track.rate.of(flow.period)));
  return periods;
}

/// Ascending, and with those near each that leave no short slab at the end.
SmallVector<int64_t> listSlabs(int64_t periods) {
  SmallVector<int64_t> slabs;
  for (int64_t slab = 1; slab <= divideUp(periods, 2);
       slab += std::max<int64_t>(llvm::bit_floor<uint64_t>(slab) / (slab < 8 ? 4 : 2), 1)) {
    int64_t previous = slabs.empty() ? 0 : slabs.back();
    for (int64_t steps = divideUp(periods, slab), last = steps + 64; steps < last; ++steps) {
      if (int64_t even = periods / steps; periods % steps == 0 && even > previous && even < slab) {
        slabs.push_back(even);
        break;
      }
    }
    slabs.push_back(slab);
  }
  return slabs;
}

bool needsWhole(const Flow &flow, const Stages &stages, function_ref<bool(Value)> isMeant) {
  return llvm::any_of(flow.tracks, [&](const Track &track) {
    if (!track.cone || track.overwrites || track.isTotal())
      if (llvm::any_of(track.values, isMeant))
        return true;
    return track.cone && llvm::any_of(track.cone->wholes, [&](Value whole) {
             return llvm::any_of(stages.rootsOf(whole), isMeant);
           });
  });
}

/// For each cut, the sum of `sizeOf` over the stored values that a later stage reads.
std::vector<int64_t> sumAlive(const Stages &stages, function_ref<int64_t(Value)> sizeOf) {
  std::vector<int64_t> sums(stages.size() + 1);
  for (auto [index, stage] : llvm::enumerate(stages.all())) {
    for (Value value : stage.op->getResults()) {
      if (ArrayRef<size_t> readers = stages.readersOf(value); !readers.empty()) {
        sums[index + 1] += sizeOf(value);
        sums[readers.back() + 1] -= sizeOf(value);
      }
    }
  }
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return sums;
}

} // namespace

/// Finds the best way to each cut from the best ways to earlier ones.
class Partitioner::Search {
public:
  Search(Partitioner &owner, int64_t budget, const DenseSet<Value> &inFile)
      : owner(owner), stages(owner.stages), budget(budget), inFile(inFile),
        alive(sumAlive(stages, [this](Value value) { return heldBytes(value); })),
        ways(stages.size() + 1) {}

  Partition run() {
    ways.front() = {.bytes = 0};
    std::optional<size_t> lastTight;
    for (size_t last : llvm::seq(stages.size())) {
      if (tryWhole(last) > budget)
        lastTight = last;
      if (!lastTight)
        continue;
      if (likelyCuts.empty())
        findLikelyCuts();
      for (size_t first = last - std::min(last, shortRegion - 1); first <= *lastTight; ++first)
        tryLoops(first, last);
      if (likelyCuts.contains(last + 1))
        for (size_t first : likelyCuts)
          if (first + shortRegion <= last && first <= *lastTight)
            tryLoops(first, last);
    }
    Partition partition{.bytes = ways.back().bytes, .time = ways.back().time};
    for (size_t cut = stages.size(); cut > 0 && partition.bytes < unbounded;
         cut = ways[cut].region.first)
      partition.regions.push_back(ways[cut].region);
    std::ranges::reverse(partition.regions);
    return partition;
  }

private:
  struct Way {
    int64_t bytes = unbounded;
    double time = 0;
    StageRegion region;
  };

  bool isInFile(Value value) const { return inFile.contains(value); }
  int64_t heldBytes(Value value) const {
    return stages.isResult(value) || isInFile(value) ? 0 : bytesOf(value);
  }

  void offer(StageRegion region) {
    const Way &before = ways[region.first];
    Way &best = ways[region.last + 1];
    Way way{std::max(before.bytes, region.cost.bytes), before.time + region.cost.time,
            std::move(region)};
    if (std::pair(std::max(way.bytes, budget), way.time) <
        std::pair(std::max(best.bytes, budget), best.time))
      best = std::move(way);
  }

  int64_t tryWhole(size_t index) {
    const Stage &stage = stages[index];
    auto isFiled = [&](Value value) { return isInFile(value); };
    if (llvm::any_of(stage.inputs, isFiled) || llvm::any_of(stage.op->getResults(), isFiled))
      return unbounded;
    Cost cost = owner.costs.ofWhole(index);
    cost.bytes += alive[index];
    for (Value result : stage.op->getResults())
      cost.bytes += heldBytes(result);
    offer({.first = index, .last = index, .cost = cost});
    return cost.bytes;
  }

  void tryLoops(size_t first, size_t last) {
    auto bound = [&] { return std::max(budget, ways[last + 1].bytes); };
    if (std::max({ways[first].bytes, alive[first], alive[last + 1]}) > bound())
      return;
    for (const std::shared_ptr<const Flow> &flow : owner.flowsOf(first, last)) {
      int64_t held = alive[first];
      for (const Track &track : flow->tracks)
        for (Value value : ArrayRef(track.values).drop_front(track.overwrites ? 1 : 0))
          held += track.escapes ? heldBytes(value) : 0;
      if (held > bound() ||
          (!inFile.empty() && needsWhole(*flow, stages, [&](Value v) { return isInFile(v); })))
        continue;
      for (int64_t periods : listSlabs(countPeriods(*flow))) {
        Schedule schedule = makeSchedule(flow, periods);
        Cost cost = owner.costs.ofLoop(schedule, inFile);
        cost.bytes += held;
        offer({first, last, std::move(schedule), cost});
        if (cost.bytes > budget)
          break;
      }
    }
  }

  /// Where the tensors first or last have about some size, and where a loop must end.
  void findLikelyCuts() {
    std::map<int64_t, std::pair<size_t, size_t>> spans;
    std::vector<int64_t> sizes = sumAlive(stages, [](Value value) { return bytesOf(value); });
    int64_t negligible = std::max<int64_t>(*llvm::max_element(sizes) / 256, 1);
    for (auto [cut, size] : llvm::enumerate(sizes))
      spans.try_emplace(std::lround(2 * std::log2(std::max(size, negligible))), cut, cut)
          .first->second.second = cut;
    for (auto [first, last] : llvm::make_second_range(spans))
      likelyCuts.insert({first, last});

    for (size_t first = 0; first < stages.size();) {
      auto hasLoop = [&](size_t last) { return !owner.flowsOf(first, last).empty(); };
      size_t end = *std::ranges::partition_point(std::views::iota(first, stages.size()), hasLoop);
      if (end > first + shortRegion)
        likelyCuts.insert({first, first + 1, end - 1, end, std::min(end + 1, stages.size())});
      first = std::max(end, first + 1);
    }
  }

  Partitioner &owner;
  const Stages &stages;
  int64_t budget;
  const DenseSet<Value> &inFile;
  /// For each cut, which is before the stage of that index.
  std::vector<int64_t> alive;
  std::vector<Way> ways;
  std::set<size_t> likelyCuts;
};

Partitioner::Partitioner(Stages given, const Layouts &layouts, const BackEnd &backEnd)
    : stages(std::move(given)), costs(stages, layouts, backEnd), cones(stages), layouts(layouts) {}

Partition Partitioner::run(int64_t budget, const DenseSet<Value> &inFile) {
  Partition partition = Search(*this, budget, inFile).run();
  // The regions that do not set the peak may use the room that those take anyway.
  if (partition.bytes > budget && partition.bytes < unbounded)
    if (Partition roomier = Search(*this, partition.bytes, inFile).run();
        roomier.bytes <= partition.bytes)
      return roomier;
  return partition;
}

const Partitioner::Flows &Partitioner::flowsOf(size_t first, size_t last) {
  auto [entry, isNew] = flows.try_emplace({first, last});
  Flows &found = entry->second;
  for (const Cone *seed : isNew ? cones.all(last) : ArrayRef<const Cone *>()) {
    std::optional<Flow> flow = findFlow(cones, first, last, *seed);
    if (!flow || countPeriods(*flow) < 2)
      continue;
    std::optional<Flow> inPlace = withOverwriting(*flow, last, stages, layouts);
    found.push_back(std::make_shared<Flow>(std::move(*flow)));
    if (inPlace)
      found.push_back(std::make_shared<Flow>(std::move(*inPlace)));
  }
  return found;
}

bool Partitioner::canBeInFile(Value stored) {
  auto hasLoop = [&](size_t stage) {
    return llvm::any_of(flowsOf(stage, stage), [&](const std::shared_ptr<const Flow> &flow) {
      return !needsWhole(*flow, stages, [&](Value value) { return value == stored; });
    });
  };
  std::optional<size_t> producer = stages.producerOf(stored);
  return producer && !stages.isResult(stored) && hasLoop(*producer) &&
         llvm::all_of(stages.readersOf(stored), hasLoop);
}

} // namespace faltung::graph
