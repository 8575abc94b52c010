#include "targets/cpu/kernels/ParallelLoops.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/RegionIndices.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Some microseconds of work, against the fraction of one that it takes to claim a task.
constexpr int64_t instructionsPerTask = 16384;

} // namespace

SmallVector<int64_t> LoopNest::getExtents() const {
  size_t inner = std::min(joined, loops.size());
  SmallVector<int64_t> extents = extentsOf(ArrayRef(loops).drop_back(inner));
  extents.push_back(productOf(extentsOf(ArrayRef(loops).take_back(inner))));
  return extents;
}

void LoopNest::addIndices(IndexSpace &space, ArrayRef<Index> point,
                          MutableArrayRef<Index> indices) const {
  SmallVector<Index> values(point.drop_back());
  llvm::append_range(values,
                     space.delinearize(point.back(), extentsOf(ArrayRef(loops).take_back(joined))));
  for (auto [loop, value] : llvm::zip_equal(loops, values))
    indices[loop.index] = indices[loop.index] + value * loop.scale;
}

void LoopNest::joinInnerLoops(Region &region, int64_t lanes) {
  RegionIndices indices(region);
  IndexSpace &space = indices.getSpace();
  SmallVector<AffineExpr> used;
  region.walk([&](Operation *op) {
    if (auto read = dyn_cast<tensor::ExtractOp>(op))
      used.push_back(indices.addressOf(read));
    else if (auto load = dyn_cast<memref::LoadOp>(op))
      used.push_back(indices.addressOf(load.getMemRefType(), load.getIndices()));
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      used.push_back(indices.addressOf(store.getMemRefType(), store.getIndices()));
    else if (!isa<affine::AffineApplyOp>(op))
      for (Value operand : op->getOperands())
        if (operand.getType().isIndex())
          used.push_back(indices.exprOf(operand));
  });
  auto strideAlong = [&](AffineExpr expr, const IndexLoop &loop) -> std::optional<int64_t> {
    std::optional<int64_t> stride = space.strideOf(expr, space.dimension(loop.index));
    return stride ? std::optional(*stride * loop.scale) : std::nullopt;
  };
  while (joined < loops.size() && getExtents().back() % lanes != 0) {
    const IndexLoop &inner = loops[loops.size() - joined];
    const IndexLoop &outer = loops[loops.size() - joined - 1];
    auto continues = [&](AffineExpr expr) {
      std::optional<int64_t> stride = strideAlong(expr, inner);
      return stride && strideAlong(expr, outer) == *stride * inner.extent;
    };
    if (!llvm::all_of(used, continues))
      return;
    ++joined;
  }
}

int64_t fitLanes(int64_t extent, int64_t most) {
  return std::min(static_cast<int64_t>(llvm::PowerOf2Ceil(std::max<int64_t>(extent, 1))), most);
}

int64_t countInstructions(Region &region) {
  int64_t count = costOf(region).isExpensive ? 16 : 1;
  region.walk([&](Operation *op) {
    if (!isa<affine::AffineApplyOp, arith::ConstantOp>(op))
      count += std::clamp<int64_t>(repetitionsOf(op), 1, instructionsPerTask);
  });
  return count;
}

int64_t emitParallelLoops(KernelBuilder &kernel, ArrayRef<int64_t> extents, size_t laneLoop,
                          int64_t lanes, int64_t work,
                          function_ref<void(ArrayRef<Index>, const Lanes &)> body) {
  SmallVector<int64_t> trips(extents);
  trips[laneLoop] = divideUp(extents[laneLoop], lanes);
  SmallVector<int64_t> pieces(trips.size());
  SmallVector<int64_t> grid(trips.size());
  int64_t room = std::max<int64_t>(instructionsPerTask / work, 1);
  for (size_t loop = trips.size(); loop-- > 0;) {
    grid[loop] = divideUp(trips[loop], room);
    pieces[loop] = divideUp(trips[loop], grid[loop]);
    grid[loop] = divideUp(trips[loop], pieces[loop]);
    room = grid[loop] > 1 ? 1 : room / pieces[loop];
  }

  SmallVector<Index> task = kernel.splitTask(grid);
  SmallVector<Index> counts;
  for (auto [place, piece, total] : llvm::zip(task, pieces, trips))
    counts.push_back(kernel.minimum(total - place * piece, piece));
  kernel.nest(counts, [&](ArrayRef<Index> steps) {
    SmallVector<Index> point;
    for (auto [place, piece, step, total] : llvm::zip(task, pieces, steps, trips))
      point.push_back(kernel.bind(kernel.valueOf(place * piece + step), Interval::below(total)));
    Index first = point[laneLoop] * lanes;
    kernel.withLanes(lanes, extents[laneLoop] - first, [&](const Lanes &used) {
      point[laneLoop] = first + used.index;
      body(point, used);
      return Values();
    });
  });
  return productOf(grid);
}

} // namespace faltung::cpu
