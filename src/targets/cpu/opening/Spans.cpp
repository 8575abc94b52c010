#include "targets/cpu/opening/Spans.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"

#include <set>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Each span is code of its own. Together they may have this many times the ops of the whole, and
/// some more.
constexpr int64_t maxGrowth = 2;
constexpr int64_t freeOps = 200;

/// The greatest length up to `limit` that `holds`, given that all shorter ones do too.
int64_t findLongest(int64_t limit, function_ref<bool(int64_t)> holds) {
  auto lengths = llvm::seq<int64_t>(1, limit + 1);
  return llvm::partition_point(lengths, holds) - lengths.begin();
}

std::set<int64_t> findCuts(MapOp map) {
  RegionIndices indices(map.getBody());
  IndexSpace &space = indices.getSpace();
  unsigned last = map.getType().getRank() - 1;
  int64_t extent = map.getType().getShape().back();
  std::set<int64_t> cuts = {0, extent};
  map.walk([&](arith::CmpIOp test) {
    using enum arith::CmpIPredicate;
    if (!test.getLhs().getType().isIndex() || !llvm::is_contained({slt, sge}, test.getPredicate()))
      return;
    AffineExpr left = indices.exprOf(test.getLhs());
    AffineExpr difference = left - indices.exprOf(test.getRhs());
    if (!difference.isFunctionOfDim(last))
      return;
    auto isDecided = [&](int64_t start, int64_t length) {
      AffineExpr index = space.addDimension(Interval::below(length)) + start;
      Interval range = space.rangeOf(difference.replace(space.dimension(last), index));
      return range.most < 0 || range.least >= 0;
    };
    int64_t head = findLongest(extent, [&](int64_t n) { return isDecided(0, n); });
    int64_t tail = findLongest(extent - head, [&](int64_t n) { return isDecided(extent - n, n); });
    // Other indices can move the edge, as the taps of a window do.
    if (2 * std::max(head, tail) >= extent)
      cuts.insert({head, extent - tail});
  });
  return cuts;
}

SmallVector<Span> spansBetween(const std::set<int64_t> &cuts) {
  SmallVector<Span> spans;
  for (auto [start, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    spans.push_back({start, end - start});
  return spans;
}

bool arePaying(MapOp map, ArrayRef<Span> spans, int64_t lanes) {
  int64_t extent = map.getType().getShape().back();
  int64_t room = maxGrowth * costOf(map.getBody()).size + freeOps;
  int64_t costlyVectors = 0;
  for (Span span : spans) {
    RegionCost cost = costOf(restrictTo(map, span)->getBody());
    room -= cost.size;
    if (room < 0)
      return false;
    if (cost.isExpensive || cost.hasLoop)
      costlyVectors += divideUp(span.extent, lanes);
  }
  // Lanes that a span leaves empty cost as much arithmetic as full ones.
  return 2 * costlyVectors <= 3 * divideUp(extent, lanes);
}

} // namespace

SmallVector<Span> findSpans(MapOp map, int64_t lanes) {
  int64_t extent = map.getType().getShape().back();
  SmallVector<Span> spans = spansBetween(findCuts(map));
  if (spans.size() == 1 || arePaying(map, spans, lanes))
    return spans;
  Span longest = *llvm::max_element(spans, [](Span a, Span b) { return a.extent < b.extent; });
  spans = spansBetween({0, longest.start, longest.start + longest.extent, extent});
  if (2 * longest.extent >= extent && arePaying(map, spans, lanes))
    return spans;
  return {{0, extent}};
}

bool testsLastIndex(MapOp map) {
  auto isOther = [&](Value leaf) { return leaf != map.getBody().getArguments().back(); };
  auto visit = [&](arith::CmpIOp test) {
    return test.getLhs().getType().isIndex() && !dependsOnlyOn(test, isOther)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return map.walk(visit).wasInterrupted();
}

OwningOpRef<MapOp> restrictTo(MapOp map, Span span) {
  SmallVector<int64_t> shape(map.getType().getShape());
  shape.back() = span.extent;
  auto element = [&](OpBuilder &b, Location loc, ValueRange point) {
    SmallVector<Value> indices(point);
    indices.back() = applyIndex(b, loc, b.getAffineDimExpr(0) + span.start, point.back());
    return cloneRegion(b, map.getBody(), indices).front();
  };
  OpBuilder builder(map);
  OwningOpRef<MapOp> part =
      MapOp::create(builder, map.getLoc(), map.getType().clone(shape), element);
  simplifyRegions(*part);
  return part;
}

} // namespace faltung::cpu
