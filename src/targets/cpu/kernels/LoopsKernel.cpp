#include "kernel/ir/OpParts.h"
#include "support/Invariant.h"
#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/Generators.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

class LoopsGenerator {
public:
  LoopsGenerator(KernelBuilder &kernel, OpenLoopsOp op)
      : kernel(kernel), op(op), extents(kernel.bindSizes(op.getExtents())),
        reduced(kernel.bindSizes(op.getReduced())), lanes(op.getLanes()),
        laneLoop(op.getLaneLoop()), reducesLanes(laneLoop >= extents.size()) {
    if (op.getKinds())
      kinds = kernel::parseKinds(*op.getKinds());
  }

  void generate() {
    SmallVector<Index> trips = countTrips(extents, laneLoop);
    SmallVector<Index> firsts = kernel.splitTask(kernel.bindSizes(op.getGrid()));
    SmallVector<Index> counts;
    for (auto [first, piece, total] : llvm::zip(firsts, kernel.bindSizes(op.getPieces()), trips)) {
      first = kernel.assume(kernel.multiply(first, piece), total);
      counts.push_back(kernel.minimum(total - first, piece));
    }
    kernel.nest(counts, [&](ArrayRef<Index> steps) {
      SmallVector<Index> point;
      for (auto [first, step, total] : llvm::zip(firsts, steps, trips))
        point.push_back(kernel.assume(first + step, total));
      inLanes(point, extents, laneLoop, [&](ArrayRef<Index> indices, const Lanes &used) {
        kinds.empty() ? (void)emitRegion(kernel, op.getBody(), indices, used)
                      : reduce(indices, used);
        return Values();
      });
    });
  }

private:
  /// In these two, `along` may be none of the loops.
  SmallVector<Index> countTrips(ArrayRef<Index> loops, size_t along) {
    SmallVector<Index> trips(loops);
    if (along < trips.size())
      trips[along] = kernel.name(trips[along].ceilDiv(lanes));
    return trips;
  }

  Values inLanes(ArrayRef<Index> steps, ArrayRef<Index> loops, size_t along,
                 function_ref<Values(ArrayRef<Index>, const Lanes &)> body) {
    if (along >= loops.size())
      return body(steps, kernel.allLanes(1));
    Index first = steps[along] * lanes;
    return kernel.withLanes(lanes, loops[along] - first, [&](const Lanes &used) {
      SmallVector<Index> indices(steps);
      indices[along] = first + used.index;
      return body(indices, used);
    });
  }

  void reduce(ArrayRef<Index> place, const Lanes &resultLanes) {
    Values identities;
    for (auto [kind, term] : llvm::zip(kinds, op.getBody().front().back().getOperands()))
      identities.push_back(kernel.spread(
          arith::getIdentityValue(kind, term.getType(), kernel.builder, kernel.loc), lanes));
    size_t along = reducesLanes ? laneLoop - extents.size() : reduced.size();
    auto step = [&](ArrayRef<Index> steps, ValueRange totals) {
      return inLanes(steps, reduced, along, [&](ArrayRef<Index> point, const Lanes &own) {
        const Lanes &used = reducesLanes ? own : resultLanes;
        SmallVector<Index> indices(place);
        llvm::append_range(indices, point);
        Values terms = emitRegion(kernel, op.getBody(), indices, used);
        for (auto [term, kind, total, identity] : llvm::zip(terms, kinds, totals, identities))
          term = arith::getReductionOp(kind, kernel.builder, kernel.loc, total,
                                       kernel.fillUnused(term, used, identity));
        return terms;
      });
    };
    Values totals = kernel.fold(countTrips(reduced, along), identities, step);
    for (auto [output, kind, total] : llvm::zip(op.getOutputs(), kinds, totals))
      kernel.store(reducesLanes ? combineLanes(kernel, kind, total) : total, output,
                   kernel.linearize(place, extents), resultLanes);
  }

  KernelBuilder &kernel;
  OpenLoopsOp op;
  SmallVector<Index> extents;
  SmallVector<Index> reduced;
  int64_t lanes;
  size_t laneLoop;
  bool reducesLanes;
  SmallVector<arith::AtomicRMWKind> kinds;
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

void generateLoops(KernelBuilder &kernel, OpenLoopsOp loops) {
  LoopsGenerator(kernel, loops).generate();
}

} // namespace faltung::cpu
