// Maps, updates and reductions: the order of their loops, their lanes and their tasks.
#include "kernel/fusion/Overwrites.h"
#include "kernel/fusion/ScalarRegion.h"
#include "targets/cpu/opening/LoopNest.h"
#include "targets/cpu/opening/OpenRegion.h"
#include "targets/cpu/opening/Openers.h"
#include "targets/cpu/planning/ConvLayout.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Some microseconds of work, against the fraction of one that it takes to claim a task.
constexpr int64_t instructionsPerTask = 16384;
/// Vectors that accumulate side by side, which hides the latency of the combining instruction.
constexpr int64_t accumulatorVectors = 8;

/// Whether the region can be evaluated for several lanes at once. It must not store in a branch.
bool isVectorizable(Region &region) {
  auto visit = [](Operation *op) {
    auto isConstant = [](Value bound) { return matchPattern(bound, m_Constant()); };
    bool isFine = isa<scf::ForOp>(op)
                      ? llvm::all_of(op->getOperands().take_front(3), isConstant)
                      : isa<affine::AffineApplyOp, tensor::ExtractOp, memref::LoadOp,
                            memref::StoreOp, scf::IfOp, arith::ConstantOp>(op) ||
                            op->hasTrait<OpTrait::IsTerminator>() ||
                            op->hasTrait<OpTrait::Vectorizable>();
    return isFine ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !region.walk(visit).wasInterrupted();
}

/// Roughly the instructions that one evaluation of a scalar region takes.
int64_t countInstructions(Region &region) {
  int64_t count = costOf(region).isExpensive ? 16 : 1;
  region.walk([&](Operation *op) {
    if (!isa<affine::AffineApplyOp, arith::ConstantOp>(op))
      count += std::clamp<int64_t>(repetitionsOf(op), 1, instructionsPerTask);
  });
  return count;
}

/// The loops of a kernel: the independent ones, and after them those of a reduction.
struct Loops {
  SmallVector<int64_t> extents;
  size_t independent;
  size_t laneLoop;
  int64_t lanes;
  /// The instructions for one step of the independent loops.
  int64_t work;

  /// A loop of a few steps is worth writing out, and is rarely one that varies.
  bool isOpen(size_t loop) const {
    int64_t extent = extents[loop];
    if (loop != laneLoop)
      return extent > 2;
    return extent > 4 && (extent > 4 * lanes || !llvm::isPowerOf2_64(extent));
  }
};

/// Cuts the independent loops into tasks, and returns their number.
int64_t createLoops(OpenFunction &function, const Loops &loops,
                    function_ref<void(OpenLoopsOp, OpenRegion &)> fill) {
  size_t count = loops.independent;
  SmallVector<Value> extents, pieces(count), grid(count);
  SmallVector<bool> areOpen;
  for (auto [loop, extent] : llvm::enumerate(loops.extents)) {
    areOpen.push_back(loops.isOpen(loop));
    extents.push_back(function.size(extent, areOpen.back()));
  }
  int64_t tasks = 1;
  int64_t room = std::max<int64_t>(instructionsPerTask / loops.work, 1);
  for (size_t loop : llvm::reverse(llvm::seq(count))) {
    int64_t trips = divideUp(loops.extents[loop], loop == loops.laneLoop ? loops.lanes : 1);
    int64_t piece = divideUp(trips, divideUp(trips, room));
    int64_t along = divideUp(trips, piece);
    bool isOpen = areOpen[loop] || (trips > 1 && loop + 1 < loops.extents.size());
    pieces[loop] = function.size(piece, isOpen);
    grid[loop] = function.size(along, isOpen);
    room = along > 1 ? 1 : room / piece;
    tasks = productOf({tasks, along});
  }
  auto op = function.createTask<OpenLoopsOp>(ArrayRef(extents).take_front(count), pieces, grid,
                                             ArrayRef(extents).drop_front(count), ValueRange(),
                                             loops.lanes, loops.laneLoop, ArrayAttr());
  OpenRegion region(function, op.getBody(), loops.extents, areOpen);
  fill(op, region);
  return tasks;
}

/// Runs over the indices of a region that gives one element of `type` at each. `write` also gets
/// their row-major position.
int64_t openElements(OpenFunction &function, Region &body, Type type, int64_t vectorBytes,
                     function_ref<void(OpenRegion &, ArrayRef<AffineExpr>, AffineExpr)> write) {
  int64_t elementBytes = std::max<int64_t>(getStorageBytes(type), 4);
  LoopNest nest{findLoops(body)};
  nest.joinInnerLoops(body);
  SmallVector<int64_t> extents = nest.getExtents();

  // A transpose gathers from one cache line for each lane. Its innermost loop goes along those
  // lines.
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(extents.size()));
  if (!nest.loops.empty() && nest.loops.back().readStride > 1) {
    auto *contiguous = llvm::find_if(nest.loops, [](auto &loop) { return loop.readStride == 1; });
    if (size_t position = contiguous - nest.loops.begin(); position + 1 < extents.size())
      std::rotate(order.begin() + position, order.begin() + position + 1, order.end());
  }
  Loops loops{
      .extents = llvm::map_to_vector(order, [&](size_t loop) { return extents[loop]; }),
      .independent = order.size(),
      .laneLoop = static_cast<size_t>(llvm::find(order, extents.size() - 1) - order.begin()),
      .lanes = fitLanes(extents.back(), isVectorizable(body) ? vectorBytes / elementBytes : 1),
      .work = countInstructions(body)};
  return createLoops(function, loops, [&](OpenLoopsOp, OpenRegion &region) {
    SmallVector<AffineExpr> point(order.size());
    for (auto [loop, index] : llvm::zip_equal(order, region.getIndices()))
      point[loop] = index;
    SmallVector<AffineExpr> indices(getIndexExtents(body).size(), region.space.constant(0));
    nest.addIndices(region.space, point, indices);
    write(region, indices, region.space.linearize(point, extents));
    region.yield({});
  });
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
  auto write = [&](OpenRegion &region, ArrayRef<AffineExpr> indices, AffineExpr position) {
    region.store(region.copy(map.getBody(), indices).front(), function.bufferOf(map), position);
  };
  return openElements(function, map.getBody(), map.getType().getElementType(), vectorBytes, write);
}

int64_t openUpdate(OpenFunction &function, UpdateOp update, int64_t vectorBytes) {
  if (productOf(update.getGrid()) == 0)
    return 0;
  Region &body = update.getBody();
  auto buffers =
      llvm::map_to_vector(update.getResults(), [&](Value v) { return function.bufferOf(v); });
  if (memref::StoreOp store = findSliceStore(update))
    return openElements(function, body, store.getValue().getType(), vectorBytes,
                        [&](OpenRegion &region, ArrayRef<AffineExpr> point, AffineExpr) {
                          region.copy(body, point, buffers);
                        });
  SmallVector<int64_t> extents(update.getGrid());
  extents.push_back(1);
  Loops loops{extents, extents.size(), extents.size() - 1, 1, countInstructions(body)};
  return createLoops(function, loops, [&](OpenLoopsOp, OpenRegion &region) {
    region.yield(region.copy(body, ArrayRef<AffineExpr>(region.getIndices()).drop_back(), buffers));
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

  return createLoops(function, loops, [&](OpenLoopsOp op, OpenRegion &region) {
    op.setKindsAttr(reduce.getKindsAttr());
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
