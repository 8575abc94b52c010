// Maps, updates and reductions: the loops that each takes.
#include "kernel/fusion/Overwrites.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/RegionIndices.h"
#include "targets/cpu/opening/ElementLoops.h"
#include "targets/cpu/opening/Openers.h"
#include "targets/cpu/planning/ConvLayout.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Vectors that accumulate side by side, which hides the latency of the combining instruction.
constexpr int64_t accumulatorVectors = 8;
/// Fewer lanes are not worth combining at the end.
constexpr int64_t minReducedLanes = 8;
/// An update that walks down columns takes this many at once, which are whole cache lines.
constexpr int64_t steppedElements = 32;
/// A reduction down long columns reads this many rows at once. It takes at least the
/// first length of each, and the second if that leaves a task for each thread.
constexpr int64_t sweptRows = 8;
constexpr int64_t minSweptLength = 256;
constexpr int64_t goodSweptLength = 4096;

/// Whether an update's points along the last axis of its grid take the same branches, and store
/// side by side.
bool runsInStep(UpdateOp update) {
  Region &body = update.getBody();
  if (update.getGrid().empty() || !isVectorizable(body))
    return false;
  unsigned last = update.getGrid().size() - 1;
  RegionIndices indices(body);
  auto breaksStep = [&](Operation *op) {
    if (auto store = dyn_cast<memref::StoreOp>(op))
      return indices.getSpace().strideOf(
                 indices.addressOf(store.getMemRefType(), store.getIndices()),
                 indices.getSpace().dimension(last)) != 1;
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.getNumResults() == 0)
      return !dependsOnlyOn(branch.getCondition(),
                            [&](Value leaf) { return leaf != body.getArgument(last); });
    // What a loop carries is a vector, and could reach a condition.
    return op->getNumResults() > 0 &&
           op->walk([](memref::StoreOp) { return WalkResult::interrupt(); }).wasInterrupted();
  };
  auto visit = [&](Operation *op) {
    return breaksStep(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return !body.walk(visit).wasInterrupted();
}

/// A reduction of `bytes` for each lane takes several vectors at once, if that leaves few unused.
int64_t chooseReductionLanes(int64_t extent, int64_t native, int64_t bytes, int64_t vectorBytes) {
  int64_t lanes = fitLanes(extent, native);
  while (native > 1 && lanes < 4 * native && (extent % (2 * lanes) == 0 || extent >= 16 * lanes) &&
         2 * lanes * bytes <= accumulatorVectors * vectorBytes)
    lanes *= 2;
  return lanes;
}

} // namespace

int64_t openMap(OpenFunction &function, MapOp map, int64_t vectorBytes) {
  if (map.getType().getNumElements() == 0)
    return 0;
  Type type = map.getType().getElementType();
  // The parts of a concatenation along an outer axis can be spans of one long loop.
  ElementLoops elements(map.getBody(), type, vectorBytes, /*joinsAcrossTests=*/true);
  SmallVector<OwningOpRef<MapOp>> parts = elements.cutIntoSpans(map);
  if (ElementLoops plain(map.getBody(), type, vectorBytes);
      plain.nest.joined < elements.nest.joined &&
      (parts.empty() || llvm::any_of(parts, [](auto &part) { return testsLastIndex(*part); }))) {
    elements = plain;
    parts = elements.cutIntoSpans(map);
  }
  const Loops &loops = elements.loops;
  size_t next = 0;
  return createLoops(function, loops, [&](OpenLoopsOp, OpenRegion &region, Span span) {
    SmallVector<AffineExpr> values = region.getIndices();
    values.back() = values.back() + span.start;
    auto [indices, position] = elements.locate(region.space, values);
    Value element = parts.empty()
                        ? region.copy(map.getBody(), indices).front()
                        : region.copy(parts[next++]->getBody(), region.getIndices()).front();
    region.store(element, function.bufferOf(map), position);
    region.yield({});
  });
}

int64_t openUpdate(OpenFunction &function, UpdateOp update, int64_t vectorBytes) {
  if (productOf(update.getGrid()) == 0)
    return 0;
  Region &body = update.getBody();
  auto buffers =
      llvm::map_to_vector(update.getResults(), [&](Value v) { return function.bufferOf(v); });
  if (memref::StoreOp store = findSliceStore(update)) {
    ElementLoops elements(body, store.getValue().getType(), vectorBytes);
    return createLoops(function, elements.loops, [&](OpenLoopsOp, OpenRegion &region, Span) {
      region.yield(
          region.copy(body, elements.locate(region.space, region.getIndices()).first, buffers));
    });
  }
  SmallVector<int64_t> extents(update.getGrid());
  int64_t lanes = 1;
  if (runsInStep(update))
    lanes = fitLanes(extents.back(), steppedElements);
  else
    extents.push_back(1);
  Loops loops{.extents = extents,
              .independent = extents.size(),
              .laneLoop = extents.size() - 1,
              .lanes = lanes,
              .work = countInstructions(body)};
  return createLoops(function, loops, [&](OpenLoopsOp, OpenRegion &region, Span) {
    SmallVector<AffineExpr> point = region.getIndices();
    region.yield(region.copy(body, ArrayRef(point).take_front(update.getGrid().size()), buffers));
  });
}

int64_t openReduce(OpenFunction &function, ReduceOp reduce, int64_t vectorBytes) {
  if (productOf(reduce.getShape()) == 0)
    return 0;
  Region &body = reduce.getBody();
  bool isEmpty = productOf(reduce.getExtents()) == 0;
  LoopNest kept, reduced;
  for (const IndexLoop &loop : findLoops(body))
    if (bool isKept = loop.index < reduce.getShape().size(); isKept || !isEmpty)
      (isKept ? kept : reduced).loops.push_back(loop);
  sortByReadStride(reduced.loops);

  // Lanes go along whichever of the two innermost loops is the closer to contiguous.
  auto strideOf = [](const LoopNest &nest) {
    return nest.loops.empty() || !nest.loops.back().readStride ? INT64_MAX
                                                               : nest.loops.back().readStride;
  };
  bool reducesLanes = kept.loops.empty() || strideOf(reduced) < strideOf(kept);
  // Unless that would leave most of them empty.
  if (LoopNest inner = reduced; reducesLanes && strideOf(kept) < INT64_MAX) {
    inner.joinInnerLoops(body);
    reducesLanes =
        inner.getExtents().back() >= minReducedLanes || kept.loops.back().extent < minReducedLanes;
  }
  (reducesLanes ? reduced : kept).joinInnerLoops(body);
  Loops loops{.extents = kept.getExtents()};
  loops.independent = loops.extents.size();
  loops.extents.append(reduced.getExtents());
  loops.laneLoop = (reducesLanes ? loops.extents.size() : loops.independent) - 1;

  int64_t bytes = 0;
  for (Type type : reduce.getResultTypes())
    bytes += std::max<int64_t>(getStorageBytes(getElementTypeOrSelf(type)), 4);
  int64_t native = isVectorizable(body) ? std::max<int64_t>(vectorBytes / 4, 1) : 1;
  loops.lanes = chooseReductionLanes(loops.extents[loops.laneLoop], native, bytes, vectorBytes);
  int64_t steps = divideUp(productOf(reduce.getExtents()), reducesLanes ? loops.lanes : 1);
  loops.work = productOf({steps + 1, countInstructions(body)});
  loops.registers = divideUp(loops.lanes * bytes / reduce.getNumResults(), vectorBytes);

  // The processor prefetches only a few runs of memory at once.
  auto isBoolean = [](Type type) { return getElementTypeOrSelf(type).isInteger(1); };
  bool sweeps = !reducesLanes && reduced.loops.size() == 1 && strideOf(kept) == 1 &&
                reduced.loops.front().extent > sweptRows &&
                loops.extents[loops.laneLoop] >= minSweptLength &&
                llvm::none_of(reduce.getResultTypes(), isBoolean);
  if (sweeps)
    loops.leastSteps =
        std::clamp(productOf(reduce.getShape()) / manyCores, minSweptLength, goodSweptLength) /
        loops.lanes;

  return createLoops(function, loops, [&](OpenLoopsOp op, OpenRegion &region, Span) {
    op.setKindsAttr(reduce.getKindsAttr());
    if (sweeps)
      op.setSweep(sweptRows);
    SmallVector<Value> terms;
    for (auto [result, kind] : llvm::zip_equal(reduce.getResults(), reduce.getCombiners())) {
      op.getOutputsMutable().append(function.bufferOf(result));
      if (isEmpty)
        terms.push_back(arith::getIdentityValue(kind, getElementTypeOrSelf(result), region.builder,
                                                function.loc));
    }
    SmallVector<AffineExpr> point = region.getIndices();
    SmallVector<AffineExpr> indices(body.getNumArguments(), region.space.constant(0));
    kept.addIndices(region.space, ArrayRef(point).take_front(loops.independent), indices);
    reduced.addIndices(region.space, ArrayRef(point).drop_front(loops.independent), indices);
    region.yield(isEmpty ? terms : region.copy(body, indices));
  });
}

} // namespace faltung::cpu
