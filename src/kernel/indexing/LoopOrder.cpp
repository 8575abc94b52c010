#include "kernel/indexing/LoopOrder.h"

#include "kernel/indexing/RegionIndices.h"
#include "support/SortStably.h"

#include <set>

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The address when one dimension has `value` and all others are zero.
int64_t evaluate(IndexSpace &space, AffineExpr address, unsigned dimension, int64_t value) {
  SmallVector<AffineExpr> point(space.size(), space.constant(0));
  point[dimension] = space.constant(value);
  return space.formOf(address.replaceDims(point)).offset;
}

/// How many different elements an address can reach, roughly.
int64_t reachOf(IndexSpace &space, AffineExpr address, int64_t limit) {
  SmallVector<int64_t> sizes;
  for (const IndexForm::Term &term : space.formOf(address).terms)
    sizes.push_back(std::min(space.rangeOf(term.digit).most, limit) + 1);
  return std::min(productOf(sizes), limit);
}

} // namespace

SmallVector<IndexLoop> findLoops(Region &region) {
  RegionIndices indices(region, RegionIndices::Clamps::Ignored);
  IndexSpace &space = indices.getSpace();
  ArrayRef<int64_t> extents = indices.getExtents();
  SmallVector<std::set<int64_t>> cuts(extents.size());
  AffineExpr largest = space.constant(0);
  int64_t largestReach = 0;
  region.walk([&](tensor::ExtractOp read) {
    AffineExpr address = indices.addressOf(read);
    int64_t reach = reachOf(space, address, read.getTensor().getType().getNumElements());
    if (reach > largestReach)
      std::tie(largest, largestReach) = std::pair(address, reach);
  });
  for (const auto &[digit, scale] : space.formOf(largest).terms) {
    auto dimension = dyn_cast<AffineDimExpr>(digit.source);
    if (dimension && dimension.getPosition() < extents.size())
      cuts[dimension.getPosition()].insert({digit.divisor, digit.divisor * digit.modulus});
  }

  SmallVector<IndexLoop> loops;
  for (auto [index, extent] : llvm::enumerate(extents)) {
    int64_t end = extent;
    cuts[index].insert(1);
    for (int64_t cut : llvm::reverse(cuts[index])) {
      if (cut == 0 || cut >= end || end % cut != 0)
        continue;
      int64_t stride = evaluate(space, largest, index, cut) - evaluate(space, largest, index, 0);
      loops.push_back({static_cast<unsigned>(index), cut, end / cut, std::abs(stride)});
      end = cut;
    }
  }
  return loops;
}

void sortByReadStride(MutableArrayRef<IndexLoop> loops) {
  // A digit that only repeats elements, as in upsampling, goes with the digit above it.
  SmallVector<std::pair<int64_t, IndexLoop>> moving;
  SmallVector<IndexLoop *> places;
  for (IndexLoop &loop : loops) {
    bool repeats =
        loop.readStride == 0 && !moving.empty() && moving.back().second.index == loop.index;
    if (loop.readStride == 0 && !repeats)
      continue;
    int64_t key = repeats ? moving.back().first : loop.readStride;
    moving.emplace_back(key, loop);
    places.push_back(&loop);
  }
  sortStably(moving, [](auto &a, auto &b) { return a.first > b.first; });
  for (auto [place, entry] : llvm::zip(places, moving))
    *place = entry.second;
}

SmallVector<AffineExpr> indicesFromLoops(MLIRContext *context, size_t count,
                                         ArrayRef<IndexLoop> loops, ArrayRef<AffineExpr> values) {
  SmallVector<AffineExpr> indices(count, getAffineConstantExpr(0, context));
  for (auto [loop, value] : llvm::zip_equal(loops, values))
    indices[loop.index] = indices[loop.index] + value * loop.scale;
  return indices;
}

SmallVector<int64_t> extentsOf(ArrayRef<IndexLoop> loops) {
  return llvm::map_to_vector(loops, [](const IndexLoop &loop) { return loop.extent; });
}

} // namespace faltung::kernel
