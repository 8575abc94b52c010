#include "targets/cpu/opening/ElementLoops.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/RegionIndices.h"
#include "targets/cpu/planning/ConvLayout.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// A larger region has work enough to overlap, and is slow to compile.
constexpr int64_t maxDoubledSize = 64;
/// The cache lines that so many channels use last until the next vector of positions.
constexpr int64_t maxInnermostChannels = 512;

/// If all lanes gather at places that tensors give, and those are the same along just one loop, as
/// they are along the channels of a warped image: that loop.
std::optional<size_t> findLoopWithSamePlaces(Region &body, const LoopNest &nest) {
  RegionIndices indices(body);
  SmallVector<Value> places;
  body.walk([&](tensor::ExtractOp read) {
    for (const IndexForm::Term &term : indices.getSpace().formOf(indices.addressOf(read)).terms)
      if (auto source = dyn_cast<AffineDimExpr>(term.digit.source))
        if (Value place = indices.valueOf(source); place.getDefiningOp<arith::IndexCastOp>())
          places.push_back(place);
  });
  auto movesPlaces = [&](const IndexLoop &loop) {
    return !llvm::all_of(places, [&](Value place) {
      return dependsOnlyOn(place, [&](Value leaf) { return leaf != body.getArgument(loop.index); });
    });
  };
  if (nest.loops.empty() || !movesPlaces(nest.loops.back()) ||
      llvm::count_if(nest.loops, movesPlaces) + 1 != std::ssize(nest.loops))
    return std::nullopt;
  const IndexLoop *same = llvm::find_if_not(nest.loops, movesPlaces);
  // The places wait in memory, which a few steps do not repay.
  if (same->extent > maxInnermostChannels || 2 * same->extent < std::ssize(places))
    return std::nullopt;
  return same - nest.loops.begin();
}

/// A loop that should run inside that of the lanes.
std::optional<size_t> findInnermostLoop(Region &body, const LoopNest &nest) {
  // The places are then computed once.
  if (std::optional<size_t> same = findLoopWithSamePlaces(body, nest))
    return same;
  // A transpose gathers from one cache line for each lane. This loop goes along those lines.
  if (nest.loops.empty() || nest.loops.back().readStride <= 1)
    return std::nullopt;
  return llvm::find_if(nest.loops, [](auto &loop) { return loop.readStride == 1; }) -
         nest.loops.begin();
}

/// A copy of the map whose indices are its loops. It stands before the map.
OwningOpRef<MapOp> reindexByLoops(MapOp map, const ElementLoops &elements) {
  ArrayRef<int64_t> extents = elements.loops.extents;
  auto element = [&](OpBuilder &b, Location loc, ValueRange point) {
    IndexSpace space(b.getContext(), extents);
    auto indices =
        elements.locate(space, b.getMultiDimIdentityMap(point.size()).getResults()).first;
    return cloneRegion(b, map.getBody(), applyIndices(b, loc, indices, point)).front();
  };
  OpBuilder builder(map);
  return MapOp::create(builder, map.getLoc(), map.getType().clone(extents), element);
}

} // namespace

ElementLoops::ElementLoops(Region &body, Type type, int64_t vectorBytes, bool joinsAcrossTests)
    : nest{findLoops(body)}, rank(getIndexExtents(body).size()) {
  nest.joinInnerLoops(body, joinsAcrossTests);
  SmallVector<int64_t> extents = nest.getExtents();
  order = llvm::to_vector(llvm::seq(extents.size()));
  if (std::optional<size_t> inner = findInnermostLoop(body, nest);
      inner && *inner + 1 < order.size())
    std::rotate(order.begin() + *inner, order.begin() + *inner + 1, order.end());
  int64_t bytes = std::max<int64_t>(getStorageBytes(type), 4), native = vectorBytes / bytes;
  RegionCost cost = costOf(body);
  // Two vectors at once hide the latency of a long chain of instructions.
  if ((cost.isExpensive || cost.hasLoop) && cost.size <= maxDoubledSize &&
      (extents.back() % (2 * native) == 0 || extents.back() >= 16 * native))
    native *= 2;
  loops = {.extents = llvm::map_to_vector(order, [&](size_t loop) { return extents[loop]; }),
           .independent = order.size(),
           .laneLoop = static_cast<size_t>(llvm::find(order, extents.size() - 1) - order.begin()),
           .lanes = fitLanes(extents.back(), isVectorizable(body) ? native : 1),
           .work = countInstructions(body),
           .size = cost.size};
  loops.registers = divideUp(loops.lanes * bytes, vectorBytes);
}

std::pair<SmallVector<AffineExpr>, AffineExpr>
ElementLoops::locate(IndexSpace &space, ArrayRef<AffineExpr> values) const {
  SmallVector<AffineExpr> point(order.size());
  for (auto [loop, value] : llvm::zip_equal(order, values))
    point[loop] = value;
  SmallVector<AffineExpr> indices(rank, space.constant(0));
  nest.addIndices(space, point, indices);
  return {indices, space.linearize(point, nest.getExtents())};
}

SmallVector<OwningOpRef<MapOp>> ElementLoops::cutIntoSpans(MapOp map) {
  if (loops.laneLoop + 1 < loops.extents.size() || loops.lanes == 1)
    return {};
  OwningOpRef<MapOp> byLoops = reindexByLoops(map, *this);
  SmallVector<Span> spans = findSpans(*byLoops, loops.lanes);
  if (spans.size() == 1)
    return {};
  loops.spans = spans;
  loops.work = 1;
  SmallVector<OwningOpRef<MapOp>> parts;
  for (Span span : spans) {
    parts.push_back(restrictTo(*byLoops, span));
    loops.work = std::max(loops.work, countInstructions(parts.back()->getBody()));
  }
  return parts;
}

} // namespace faltung::cpu
