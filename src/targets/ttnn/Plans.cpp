#include "targets/ttnn/Plans.h"

#include "support/Integers.h"
#include "targets/ttnn/ir/Storage.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

double shareOf(const Sliding &sliding, const WindowPlan &plan, const Chips &chips) {
  double share = 0;
  for (const Chip &chip : chips) {
    if (findObstacle(sliding, plan, chip))
      return INFINITY;
    share = std::max(share, double(coreBytes(sliding, plan, chip)) / double(chip.coreMemory));
  }
  return share;
}

/// Visits plans with the smallest blocks. For each sharding and axis it goes to more and more
/// slices, until `isEnough`.
void searchPlans(const Sliding &sliding, function_ref<bool(const WindowPlan &)> isEnough) {
  for (WindowPlan::Sharding sharding : {WindowPlan::Height, WindowPlan::Block, WindowPlan::Width}) {
    for (int64_t axis : {0, 1}) {
      int64_t most = mostSlices(sliding, axis);
      WindowPlan plan{sharding, axis};
      while (!isEnough(plan) && plan.slices < most)
        plan.slices = std::min(plan.slices + 1 + plan.slices / 16, most);
    }
  }
}

} // namespace

std::optional<WindowPlan> planWindow(const Sliding &sliding, const Chips &chips) {
  if (sliding.isPointwise())
    return WindowPlan();
  std::optional<WindowPlan> best;
  auto costOf = [&](const WindowPlan &plan) {
    return std::pair(plan.slices, -busyCores(sliding, plan, chips.front()));
  };
  searchPlans(sliding, [&](const WindowPlan &plan) {
    bool fits = shareOf(sliding, plan, chips) <= 1;
    if (fits && (!best || costOf(plan) < costOf(*best)))
      best = plan;
    return fits;
  });
  // A block is multiplied by the whole filter, so larger ones read that less often.
  constexpr int64_t largestBlock = 8 * tileSize;
  while (best && !sliding.isPooling() && best->blockPixels < largestBlock) {
    WindowPlan larger = *best;
    larger.blockPixels *= 2;
    if (shareOf(sliding, larger, chips) > 1 || costOf(larger) > costOf(*best))
      break;
    best = larger;
  }
  return best;
}

double leastShareOf(const Sliding &sliding, const Chips &chips) {
  double least = sliding.isPointwise() ? 0 : INFINITY;
  searchPlans(sliding, [&](const WindowPlan &plan) {
    least = std::min(least, shareOf(sliding, plan, chips));
    return false;
  });
  return least;
}

int64_t chooseChannelBlock(int64_t channels, const Chips &chips) {
  int64_t block = tileSize, cores = smallestOf(chips).cores();
  while (channels % block != 0 || channels / block > cores)
    block += tileSize;
  return block;
}

std::optional<GroupNormPlan> planGroupNorm(ArrayRef<int64_t> shape, int64_t groups,
                                           int64_t elementWidth, const Chips &chips) {
  Chip chip = smallestOf(chips);
  std::optional<GroupNormPlan> best;
  for (int64_t columns : llvm::seq_inclusive<int64_t>(1, chip.columns)) {
    for (int64_t rows : llvm::seq_inclusive<int64_t>(1, chip.rows)) {
      GroupNormPlan plan{columns, rows};
      if (findObstacle(shape, groups, plan, chip) ||
          (best && columns * rows <= best->columns * best->rows))
        continue;
      for (int64_t tiles = tileRowsOfCore(shape, plan); plan.blocks <= tiles; ++plan.blocks) {
        if (tiles % plan.blocks == 0 &&
            coreBytes(shape, groups, elementWidth, plan) <= chip.coreMemory) {
          best = plan;
          break;
        }
      }
    }
  }
  return best;
}

std::optional<int64_t> chooseAttentionChunk(int64_t positions, int64_t features,
                                            const Chips &chips) {
  for (int64_t chunk = 8 * tileSize; chunk >= tileSize; chunk /= 2)
    if (chunk <= roundUp(positions, tileSize) &&
        attentionCoreBytes(features, chunk) <= smallestOf(chips).coreMemory)
      return chunk;
  return std::nullopt;
}

} // namespace faltung::ttnn
