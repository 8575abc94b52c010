#include "targets/triton/planning/LoopPlans.h"

#include "kernel/fusion/ScalarRegion.h"
#include "support/Integers.h"

#include <numeric>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// Sixteen for each thread of four warps: two loads of 16 bytes in the narrowest float.
constexpr int64_t tileElements = 2048;
/// So many neighbours fill whole lines of the cache.
constexpr int64_t longRun = 64;
constexpr int64_t wantedPrograms = 1024, leastSteps = 4;

/// The largest tile, up to `most`, of which at most an eighth overhangs.
int64_t tileWithLittleWaste(int64_t extent, int64_t most) {
  int64_t tile = fitTile(extent, 1, most);
  while (tile > longRun / 2 && roundUp(extent, tile) > extent + extent / 8)
    tile /= 2;
  return tile;
}

/// The loop that moves least in memory, or the end if none moves.
const IndexLoop *findInnermostRead(ArrayRef<IndexLoop> loops) {
  auto keyOf = [](const IndexLoop &loop) { return loop.readStride ? loop.readStride : unbounded; };
  const IndexLoop *found = std::ranges::min_element(loops, {}, keyOf);
  return found != loops.end() && found->readStride ? found : loops.end();
}

} // namespace

int64_t fitTile(int64_t extent, int64_t least, int64_t most) {
  return std::max(least, static_cast<int64_t>(llvm::PowerOf2Ceil(std::min(extent, most))));
}

MapPlan planMap(int64_t elements, Region &region) {
  SmallVector<IndexLoop> loops = findLoops(region);
  const IndexLoop *innermost = findInnermostRead(loops);
  bool transposes =
      innermost != loops.end() && innermost != &loops.back() && loops.back().readStride > 1;
  int64_t columns = 1;
  for (const IndexLoop &loop : llvm::reverse(loops)) {
    // Loads are vectorised only if all rows are aligned.
    bool isEnough = columns >= longRun && (columns % 16 == 0 || columns >= 8 * tileElements);
    if (transposes ? &loop == innermost : isEnough)
      break;
    columns *= loop.extent;
  }
  MapPlan plan{.columns = std::gcd(columns, elements)};
  plan.rows = elements / plan.columns;

  int64_t most = costOf(region).hasLoop ? tileElements / 4 : tileElements;
  int64_t leastRows = transposes ? fitTile(plan.rows, 1, longRun / 2) : 1;
  plan.tileColumns = tileWithLittleWaste(plan.columns, most / leastRows);
  plan.tileRows = fitTile(plan.rows, 1, most / plan.tileColumns);
  return plan;
}

ReducePlan planReduce(ReduceOp reduce) {
  int64_t results = productOf(reduce.getShape()), terms = productOf(reduce.getExtents());
  SmallVector<IndexLoop> loops = findLoops(reduce.getBody());
  auto isReduced = [&](const IndexLoop &loop) { return loop.index >= reduce.getShape().size(); };
  ReducePlan plan{llvm::filter_to_vector(loops, isReduced)};
  sortByReadStride(plan.termLoops);

  // Results that are neighbours in memory, or nearly, share a tile.
  llvm::erase_if(loops, isReduced);
  const IndexLoop *kept = findInnermostRead(loops);
  int64_t distance = kept == loops.end() ? unbounded : kept->readStride;
  int64_t sharing = distance < longRun ? fitTile(results, 1, 2 * longRun / distance) : 1;
  plan.tileTerms = fitTile(terms, 1, tileElements / sharing);
  plan.tileResults = fitTile(results, 1, tileElements / plan.tileTerms);

  int64_t steps = divideUp(terms, plan.tileTerms), programs = divideUp(results, plan.tileResults);
  int64_t pieces = std::max<int64_t>(std::min(wantedPrograms / programs, steps / leastSteps), 1);
  plan.steps = divideUp(steps, pieces);
  plan.pieces = plan.steps ? divideUp(steps, plan.steps) : 1;
  return plan;
}

} // namespace faltung::triton
