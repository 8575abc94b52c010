#include "graph/rank/View.h"

#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::rank {
namespace {

/// The runs of a holder that is to get the spread factors from `first` up to `end`, and has those
/// after them.
Runs runsOf(const Layout &layout, size_t first, size_t end) {
  Runs runs;
  for (auto [place, factor] : llvm::enumerate(layout))
    if (!factor.isSpread || place >= first)
      runs.add(factor.size, factor.isSpread && place < end);
  return runs;
}

/// Each spread factor fills an axis of size 1, or else joins the axis before it.
Shape grownHome(const View &view, int64_t maxRank) {
  Shape home = mergeLeading(view.home(), maxRank);
  if (home.empty())
    home.push_back(1);
  Shape boundaries = boundariesOf(home);
  int64_t outer = 1;
  for (const Factor &factor : view.layout) {
    if (!factor.isSpread) {
      outer *= factor.size;
      continue;
    }
    size_t axis = llvm::lower_bound(llvm::drop_begin(boundaries), outer) - boundaries.begin() - 1;
    if (axis + 1 < home.size() && boundaries[axis + 2] == outer && home[axis] != 1)
      ++axis;
    home[axis] *= factor.size;
  }
  return home;
}

} // namespace

Value Mover::spread(Value x, Sizes shape, ArrayRef<bool> isSpread) {
  Shape inPlace, compact, axes;
  for (auto [axis, size, spreads] : llvm::enumerate(shape, isSpread)) {
    inPlace.push_back(spreads ? 1 : size);
    if (inPlace.back() > 1) {
      compact.push_back(size);
      axes.push_back(int64_t(axis));
    }
  }
  if (shape.equals(inPlace) || shapeOf(x).equals(inPlace))
    return b.broadcast(b.reshape(x, inPlace), shape, axesBetween(0, std::ssize(shape)));
  return b.broadcast(b.reshape(x, compact), shape, axes);
}

View Mover::densify(View view, Sizes wantedHome) {
  if (!hasSpread(view.layout))
    return view;
  Shape home = wantedHome.empty() ? grownHome(view, limit.maxRank) : Shape(wantedHome);
  size_t count = view.layout.size();
  Runs all = runsOf(view.layout, 0, count);
  std::optional<Shape> places = runOfEachAxis(all.sizes, home);
  if (places && std::ssize(home) <= limit.maxRank) {
    auto spreads = [&](int64_t run) { return run >= 0 && all.isMarked[run]; };
    view.holder = spread(view.holder, home, llvm::map_to_vector(*places, spreads));
  } else {
    // From the inside, as many at a time as fit.
    for (size_t end = count, first = count; end > 0; end = first) {
      while (first > 0 && std::ssize(runsOf(view.layout, first - 1, end).sizes) <= limit.maxRank)
        --first;
      Runs runs = runsOf(view.layout, first, end);
      view.holder = spread(view.holder, runs.sizes, runs.isMarked);
    }
    view.holder = b.reshape(view.holder, home);
  }
  view.layout = orderOf(view.layout);
  return view;
}

View Mover::align(View view, const Layout &order) {
  return align(std::move(view), order, {}, /*isForLayer=*/false);
}

View Mover::align(View view, const Layout &order, Sizes home, bool isForLayer) {
  std::optional<Layout> from = cutAt(view.layout, stridesOf(order));
  std::optional<Layout> to = cutAt(order, stridesOf(view.layout));
  // Row-major order can be cut anywhere.
  if (!from || !to)
    return align(densify(align(view, rowMajor(view.shape))), order, home, isForLayer);

  Layout move;
  for (Factor &factor : *to) {
    int64_t inner = 1;
    for (const Factor &held : llvm::reverse(*from)) {
      if (held.stride == factor.stride) {
        factor.isSpread = held.isSpread;
        break;
      }
      inner *= held.isSpread ? 1 : held.size;
    }
    if (!factor.isSpread)
      move.push_back({factor.size, inner});
  }
  Destination destination;
  if (!hasSpread(*to))
    destination = {home, isForLayer && limit.gathersFrames && !view.isWeight};
  view.holder = permute(*this, view.holder, move, destination);
  view.layout = joined(*to);
  return view;
}

Value Mover::hold(View view, const Layout &order, Sizes home, bool isForLayer) {
  return b.reshape(densify(align(std::move(view), order, home, isForLayer), home).holder, home);
}

Parts Mover::partsOf(View &view) {
  if (!rank::partsOf(view.layout, view.shape))
    view = densify(align(view, rowMajor(view.shape)));
  return *rank::partsOf(view.layout, view.shape);
}

} // namespace faltung::graph::rank
