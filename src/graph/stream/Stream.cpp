#include "graph/stream/Stream.h"

#include "graph/MergeChunks.h"
#include "graph/stream/FoldIndices.h"
#include "graph/stream/Loop.h"

using namespace mlir;

namespace faltung::graph {
namespace {

/// The stage with the largest result in the region that needs most.
Operation *findTightest(const Plan &plan) {
  ArrayRef<StageRegion> regions = plan.partition.regions;
  if (regions.empty())
    return nullptr;
  const StageRegion &region =
      *std::ranges::max_element(regions, {}, [](const StageRegion &r) { return r.cost.bytes; });
  ArrayRef<Stage> stages = plan.stages().all().slice(region.first, region.last - region.first + 1);
  return std::ranges::max_element(stages, {},
                                  [](const Stage &stage) {
                                    return stage.op->getNumResults() == 0
                                               ? 0
                                               : bytesOf(stage.op->getResult(0));
                                  })
      ->core;
}

void rewrite(func::FuncOp entry, const Plan &plan, const Layouts &layouts) {
  Wholes wholes(entry, plan.stages());
  for (const StageRegion &region : plan.partition.regions) {
    if (region.loop)
      buildLoop(*region.loop, plan, layouts, wholes);
    else
      wholes.compute(plan.stages()[region.first]);
  }
  wholes.finish(llvm::map_to_vector(entry.front().getTerminator()->getOperands(),
                                    [&](Value result) { return wholes.get(result); }));
}

} // namespace

int64_t estimateWorkingBytes(func::FuncOp entry, const BackEnd &backEnd) {
  Layouts layouts(entry);
  return Partitioner(Stages(entry), layouts, backEnd).run(unbounded - 1).bytes;
}

Streamed streamToFit(func::FuncOp entry, int64_t budget, const BackEnd &backEnd) {
  if (estimateWorkingBytes(entry, backEnd) > budget) {
    foldIndices(entry);
    mergeAllChunks(entry);
  }
  Layouts layouts(entry);
  Plan plan = choosePlan(entry, layouts, std::clamp<int64_t>(budget, 0, unbounded - 1), backEnd);
  Streamed streamed{.workingBytes = plan.partition.bytes,
                    .isCostly = !plan.inFile.empty() || !plan.recomputed.empty()};
  if (Operation *tightest = findTightest(plan)) {
    streamed.tightestOp = tightest->getName().stripDialect();
    streamed.tightestPlace = tightest->getLoc();
  }
  if (llvm::any_of(plan.partition.regions,
                   [](const StageRegion &r) { return r.loop.has_value(); })) {
    entry->getParentOp()->setAttr(planAttributeName, describePlan(entry.getContext(), plan));
    rewrite(entry, plan, layouts);
  }
  return streamed;
}

} // namespace faltung::graph
