#include "targets/cpu/planning/WinogradTiles.h"

#include "support/SortStably.h"
#include "targets/cpu/planning/ConvLayout.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// These keep a layer's error several times below 1e-4 of its largest result. It grows about with
/// the root of the input channels too, so a layer with few stays below a wide one.
constexpr double maxErrorGrowth = 40, maxNarrowErrorGrowth = 55;
constexpr int64_t maxNarrowChannels = 128;
/// For each number of transformed axes. Permutations of one tile rank alike here but suit the
/// caches differently, so these are many.
constexpr size_t maxTiles = 20;
/// Bounds the work at high ranks.
constexpr size_t maxPartialTiles = 160;

/// A tile over the last few axes.
struct Candidate {
  WinogradTile tile;
  double errorGrowth = 1;
  double multiplications = 1;
  double points = 1;

  /// More points leave less room in the caches, which is worth some multiplications.
  double cost() const { return multiplications * std::pow(points, 0.25); }
};

SmallVector<int64_t> listSizes(AxisAttr axis) {
  SmallVector<int64_t> sizes;
  if (axis.getInputDilation() == 1)
    sizes.push_back(1);
  for (int64_t size = 2; size <= maxWinogradTile; ++size)
    if (auto scheme = TileScheme::find(axis, size);
        scheme && size * scheme->phases <= axis.getOutput())
      sizes.push_back(size);
  return sizes;
}

Candidate prepend(AxisAttr axis, int64_t pattern, int64_t size, Candidate candidate) {
  AxisLayout layout(axis, size, pattern);
  candidate.tile.insert(candidate.tile.begin(), size);
  candidate.multiplications *=
      static_cast<double>(layout.phases * layout.steps * layout.points * layout.taps);
  candidate.points *= static_cast<double>(layout.points);
  if (size > 1)
    candidate.errorGrowth *= layout.scheme.errorGrowth();
  return candidate;
}

/// The cheapest first.
SmallVector<Candidate> listCandidates(ArrayRef<AxisAttr> axes, ArrayRef<int64_t> patterns,
                                      double mostGrowth) {
  if (axes.empty())
    return {Candidate()};
  SmallVector<Candidate> candidates;
  int64_t pattern = patterns.empty() ? 1 : patterns.consume_front();
  SmallVector<int64_t> sizes = listSizes(axes.front());
  for (const Candidate &inner : listCandidates(axes.drop_front(), patterns, mostGrowth))
    for (int64_t size : sizes)
      if (Candidate next = prepend(axes.front(), pattern, size, inner);
          next.errorGrowth <= mostGrowth)
        candidates.push_back(next);
  sortStably(candidates, [](auto &a, auto &b) { return a.cost() < b.cost(); });
  candidates.truncate(std::min(candidates.size(), maxPartialTiles));
  return candidates;
}

} // namespace

SmallVector<WinogradTile> listWinogradTiles(GeometryAttr geometry, ArrayRef<int64_t> patterns) {
  SmallVector<WinogradTile> tiles;
  SmallVector<size_t> taken(geometry.getAxes().size() + 1);
  double mostGrowth =
      geometry.getInputChannels() <= maxNarrowChannels ? maxNarrowErrorGrowth : maxErrorGrowth;
  for (const Candidate &candidate : listCandidates(geometry.getAxes(), patterns, mostGrowth)) {
    size_t transformed = candidate.tile.size() - llvm::count(candidate.tile, 1);
    if (transformed > 0 && taken[transformed]++ < maxTiles)
      tiles.push_back(candidate.tile);
  }
  return tiles;
}

} // namespace faltung::cpu
