#include "support/Invariant.h"
#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/ParallelLoops.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Vectors that accumulate side by side, which hides the latency of the combining instruction.
constexpr int64_t accumulatorVectors = 8;

class ReduceGenerator {
public:
  ReduceGenerator(KernelBuilder &kernel, ReduceOp reduce, int64_t vectorBytes)
      : kernel(kernel), reduce(reduce), body(reduce.getBody()), kinds(reduce.getCombiners()) {
    for (const IndexLoop &loop : findLoops(body))
      (loop.index < reduce.getShape().size() ? kept : reduced).loops.push_back(loop);
    sortByReadStride(reduced.loops);

    // Lanes go along whichever of the two innermost loops is the closer to contiguous.
    auto strideOf = [](const LoopNest &nest) {
      return nest.loops.empty() || !nest.loops.back().readStride ? INT64_MAX
                                                                 : nest.loops.back().readStride;
    };
    reducesLanes = kept.loops.empty() || strideOf(reduced) < strideOf(kept);
    int64_t bytes = 0;
    for (Type type : reduce.getResultTypes())
      bytes += std::max<int64_t>(getStorageBytes(getElementTypeOrSelf(type)), 4);
    int64_t native = isVectorizable(body) ? std::max<int64_t>(vectorBytes / 4, 1) : 1;
    LoopNest &nest = reducesLanes ? reduced : kept;
    nest.joinInnerLoops(body, native);
    int64_t extent = nest.getExtents().back();
    lanes = fitLanes(extent, native);
    while (native > 1 && lanes < 4 * native &&
           (extent % (2 * lanes) == 0 || extent >= 16 * lanes) &&
           2 * lanes * bytes <= accumulatorVectors * vectorBytes)
      lanes *= 2;
  }

  int64_t generate() {
    SmallVector<int64_t> extents = kept.getExtents();
    int64_t steps = divideUp(productOf(reduce.getExtents()), reducesLanes ? lanes : 1);
    int64_t work = productOf({steps + 1, countInstructions(body)});
    auto emitResult = [&](ArrayRef<Index> point, const Lanes &used) {
      SmallVector<Index> indices(body.getNumArguments(), kernel.constant(0));
      kept.addIndices(kernel.space, point, indices);
      for (auto [result, kind, total] :
           llvm::zip(reduce.getResults(), kinds, accumulate(indices, used)))
        kernel.store(reducesLanes ? combineLanes(kernel, kind, total) : total,
                     kernel.bufferOf(result), kernel.space.linearize(point, extents), used);
    };
    return emitParallelLoops(kernel, extents, extents.size() - 1, reducesLanes ? 1 : lanes, work,
                             emitResult);
  }

private:
  Values accumulate(ArrayRef<Index> resultIndices, const Lanes &resultLanes) {
    Values identities;
    for (auto [kind, type] : llvm::zip(kinds, reduce.getResultTypes()))
      identities.push_back(kernel.spread(
          arith::getIdentityValue(kind, getElementTypeOrSelf(type), kernel.builder, kernel.loc),
          lanes));
    if (productOf(reduce.getExtents()) == 0)
      return identities;

    SmallVector<int64_t> extents = reduced.getExtents();
    auto counts = llvm::map_to_vector(extents, [&](int64_t n) { return kernel.constant(n); });
    if (reducesLanes)
      counts.back() = counts.back().ceilDiv(lanes);
    return kernel.fold(counts, identities, [&](ArrayRef<Index> steps, ValueRange totals) {
      auto combine = [&](const Lanes &used) {
        SmallVector<Index> point(steps);
        if (reducesLanes)
          point.back() = steps.back() * lanes + used.index;
        SmallVector<Index> indices(resultIndices);
        reduced.addIndices(kernel.space, point, indices);
        Values elements = emitRegion(kernel, body, indices, used);
        for (auto [element, kind, total, identity] : llvm::zip(elements, kinds, totals, identities))
          element = arith::getReductionOp(kind, kernel.builder, kernel.loc, total,
                                          kernel.fillUnused(element, used, identity));
        return elements;
      };
      return reducesLanes ? kernel.withLanes(lanes, extents.back() - steps.back() * lanes, combine)
                          : combine(resultLanes);
    });
  }

  KernelBuilder &kernel;
  ReduceOp reduce;
  Region &body;
  SmallVector<arith::AtomicRMWKind> kinds;
  LoopNest kept;
  LoopNest reduced;
  bool reducesLanes;
  int64_t lanes;
};

} // namespace

Value combineLanes(KernelBuilder &kernel, arith::AtomicRMWKind kind, Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return value;
  invariant(llvm::isPowerOf2_64(type.getNumElements()), "lanes can be halved down to one");
  for (int64_t half = type.getNumElements() / 2; half > 0; half /= 2) {
    auto part = [&](int64_t first) -> Value {
      return kernel.create<vector::ShuffleOp>(value, value,
                                              llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = part(0);
    value = arith::getReductionOp(kind, kernel.builder, kernel.loc, low, part(half));
  }
  return kernel.create<vector::ExtractOp>(value, int64_t{0});
}

int64_t generateReduce(KernelBuilder &kernel, ReduceOp reduce, int64_t vectorBytes) {
  return productOf(reduce.getShape()) == 0
             ? 0
             : ReduceGenerator(kernel, reduce, vectorBytes).generate();
}

} // namespace faltung::cpu
