#include "graph/stream/Plan.h"

using namespace mlir;

namespace faltung::graph {
namespace {

/// With each stage in a row that is computed again, work and code grow by all the earlier ones.
constexpr int64_t longestRepetition = 6;
/// A tensor this much smaller than the peak is not worth a file.
constexpr int64_t negligibleShare = 64;

/// The stored values that one region leaves to later ones.
SmallVector<Value> listKept(const Plan &plan) {
  SmallVector<Value> kept;
  for (const StageRegion &region : plan.partition.regions)
    for (size_t stage = region.first; stage <= region.last; ++stage)
      for (Value value : plan.stages()[stage].op->getResults())
        if (ArrayRef<size_t> readers = plan.stages().readersOf(value);
            !readers.empty() && readers.back() > region.last && !plan.stages().isResult(value))
          kept.push_back(value);
  return kept;
}

class Planner {
public:
  Planner(func::FuncOp entry, const Layouts &layouts, int64_t budget, const BackEnd &backEnd)
      : entry(entry), layouts(layouts), budget(budget), backEnd(backEnd), plain(withRecomputed({})),
        best(plain) {}

  /// Gives up ever smaller tensors, until the rest fit.
  Plan run() {
    int64_t largest = 0;
    for (const Stage &stage : plain.stages().all())
      for (Value value : stage.op->getResults())
        largest = std::max(largest, plain.stages().isResult(value) ? 0 : bytesOf(value));
    // The first plan that fits may have a large tensor in a file where a smaller one would do.
    auto isWorthTrying = [&](int64_t least) {
      return best.partition.bytes > budget ? least > best.partition.bytes / negligibleShare
                                           : !best.inFile.empty() && least > budget / 8;
    };
    for (int64_t least = largest; isWorthTrying(least); least /= 2) {
      if (backEnd.recomputes)
        tryRepeating(cheaplyRepeating, least, /*onlyCheap=*/true);
      if (backEnd.recomputes && !backEnd.hasFiles)
        tryRepeating(dearlyRepeating, least, /*onlyCheap=*/false);
      for (const Plan *from : {&plain, &cheaplyRepeating})
        if (backEnd.hasFiles && from->partitioner)
          tryFiles(*from, least);
    }
    return std::move(best);
  }

private:
  Plan withRecomputed(SmallVector<Value> values) const {
    DenseSet<Operation *> ops;
    for (Value value : values)
      ops.insert(value.getDefiningOp());
    Plan plan{.partitioner = std::make_shared<Partitioner>(Stages(entry, ops), layouts, backEnd),
              .recomputed = std::move(values)};
    plan.partition = plan.partitioner->run(budget);
    return plan;
  }

  void offer(const Plan &plan) {
    auto rank = [&](const Partition &p) { return std::pair(std::max(p.bytes, budget), p.time); };
    if (rank(plan.partition) < rank(best.partition))
      best = plan;
  }

  /// `last` is the plan from the last such try, which often had the same values.
  void tryRepeating(Plan &last, int64_t least, bool onlyCheap) {
    const Stages &stages = plain.stages();
    SmallVector<Value> values;
    DenseMap<Value, int64_t> depths;
    for (Value value : listKept(plain)) {
      size_t stage = *stages.producerOf(value);
      int64_t depth = 1;
      for (Value input : stages[stage].inputs)
        depth = std::max(depth, depths.lookup(input) + 1);
      if (bytesOf(value) >= least && value.getDefiningOp()->getNumResults() == 1 &&
          plain.partitioner->canBeInFile(value) &&
          (onlyCheap ? depth == 1 && plain.partitioner->costs.isCheapToRepeat(stage)
                     : depth <= longestRepetition)) {
        values.push_back(value);
        depths[value] = depth;
      }
    }
    if (values != last.recomputed) {
      last = withRecomputed(std::move(values));
      offer(last);
    }
  }

  void tryFiles(const Plan &from, int64_t least) {
    Plan plan = from;
    for (const Stage &stage : plan.stages().all())
      for (Value value : stage.op->getResults())
        if (bytesOf(value) >= least && plan.partitioner->canBeInFile(value))
          plan.inFile.insert(value);
    if (plan.inFile.empty() || !tried.insert({plan.recomputed.size(), plan.inFile.size()}).second)
      return;
    plan.partition = plan.partitioner->run(budget, plan.inFile);
    takeBackFromFile(plan);
    offer(plan);
  }

  /// Keeps in memory what there is room for after all.
  void takeBackFromFile(Plan &plan) const {
    DenseSet<Value> filed = std::exchange(plan.inFile, {});
    int64_t room = std::max(budget, plan.partition.bytes);
    for (Value value : listKept(plan)) {
      if (!filed.contains(value))
        continue;
      auto during = llvm::make_filter_range(plan.partition.regions, [&](const StageRegion &region) {
        return region.last >= plan.stages().producerOf(value) &&
               region.first <= plan.stages().readersOf(value).back();
      });
      if (llvm::any_of(during, [&](auto &r) { return r.cost.bytes + bytesOf(value) > room; })) {
        plan.inFile.insert(value);
        continue;
      }
      for (StageRegion &region : during) {
        region.cost.bytes += bytesOf(value);
        plan.partition.bytes = std::max(plan.partition.bytes, region.cost.bytes);
      }
    }
  }

  func::FuncOp entry;
  const Layouts &layouts;
  int64_t budget;
  BackEnd backEnd;
  Plan plain, best, cheaplyRepeating, dearlyRepeating;
  /// How many values were recomputed and in files. Both sets only grow.
  DenseSet<std::pair<size_t, size_t>> tried;
};

} // namespace

Plan choosePlan(func::FuncOp entry, const Layouts &layouts, int64_t budget,
                const BackEnd &backEnd) {
  return Planner(entry, layouts, budget, backEnd).run();
}

} // namespace faltung::graph
