#include "kernel/fusion/Overwrites.h"
#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/ParallelLoops.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Runs over the indices of a region that gives one element of `type` at each. `emit` also gets
/// their row-major position. Returns the number of tasks.
int64_t emitElements(KernelBuilder &kernel, Region &body, Type type, int64_t vectorBytes,
                     function_ref<void(ArrayRef<Index>, Index, const Lanes &)> emit) {
  int64_t elementBytes = std::max<int64_t>(getStorageBytes(type), 4);
  int64_t lanes = isVectorizable(body) ? vectorBytes / elementBytes : 1;
  LoopNest nest{findLoops(body)};
  nest.joinInnerLoops(body, lanes);
  SmallVector<int64_t> extents = nest.getExtents();
  lanes = fitLanes(extents.back(), lanes);

  // A transpose gathers from one cache line for each lane. Its innermost loop goes along those
  // lines.
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(extents.size()));
  if (!nest.loops.empty() && nest.loops.back().readStride > 1) {
    auto *contiguous = llvm::find_if(nest.loops, [](auto &loop) { return loop.readStride == 1; });
    if (size_t position = contiguous - nest.loops.begin(); position + 1 < extents.size())
      std::rotate(order.begin() + position, order.begin() + position + 1, order.end());
  }
  auto ordered = llvm::map_to_vector(order, [&](size_t loop) { return extents[loop]; });
  size_t laneLoop = llvm::find(order, extents.size() - 1) - order.begin();

  auto emitPoint = [&](ArrayRef<Index> values, const Lanes &used) {
    SmallVector<Index> point(order.size());
    for (auto [loop, value] : llvm::zip(order, values))
      point[loop] = value;
    SmallVector<Index> indices(getIndexExtents(body).size(), kernel.constant(0));
    nest.addIndices(kernel.space, point, indices);
    emit(indices, kernel.space.linearize(point, extents), used);
  };
  return emitParallelLoops(kernel, ordered, laneLoop, lanes, countInstructions(body), emitPoint);
}

} // namespace

int64_t generateMap(KernelBuilder &kernel, MapOp map, int64_t vectorBytes) {
  if (map.getType().getNumElements() == 0)
    return 0;
  auto write = [&](ArrayRef<Index> indices, Index position, const Lanes &used) {
    kernel.store(emitRegion(kernel, map.getBody(), indices, used).front(), kernel.bufferOf(map),
                 position, used);
  };
  return emitElements(kernel, map.getBody(), map.getType().getElementType(), vectorBytes, write);
}

int64_t generateUpdate(KernelBuilder &kernel, UpdateOp update, int64_t vectorBytes) {
  if (productOf(update.getGrid()) == 0)
    return 0;
  auto buffers =
      llvm::map_to_vector(update.getResults(), [&](Value v) { return kernel.bufferOf(v); });
  if (memref::StoreOp store = findSliceStore(update))
    return emitElements(kernel, update.getBody(), store.getValue().getType(), vectorBytes,
                        [&](ArrayRef<Index> point, Index, const Lanes &used) {
                          emitRegion(kernel, update.getBody(), point, used, buffers);
                        });
  SmallVector<int64_t> extents(update.getGrid());
  extents.push_back(1);
  return emitParallelLoops(
      kernel, extents, extents.size() - 1, 1, countInstructions(update.getBody()),
      [&](ArrayRef<Index> point, const Lanes &lanes) {
        emitRegion(kernel, update.getBody(), point.drop_back(), lanes, buffers);
      });
}

} // namespace faltung::cpu
