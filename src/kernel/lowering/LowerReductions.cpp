#include "kernel/ir/KernelOps.h"
#include "kernel/lowering/Reducer.h"
#include "stablehlo/ops/ReductionOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

Value lowerResult(Lowering &lowering, stablehlo::ReduceOp op, OpResult result) {
  ScalarBuilder &b = lowering.builder;
  Reducer reducer(lowering, result);
  Value input = op.getInputs().front();
  if (isEmpty(input))
    return lowering.map(result.getType(),
                        [&](ValueRange) { return reducer.finish(reducer.start()); });

  SmallVector<int64_t> axes(op.getDimensions());
  llvm::sort(axes);
  auto extents = llvm::map_to_vector(axes, [&](int64_t axis) { return shapeOf(input)[axis]; });
  auto read = [&](ValueRange kept, ValueRange reduced) {
    Values indices(kept);
    for (auto [axis, index] : llvm::zip_equal(axes, reduced))
      indices.insert(indices.begin() + axis, index);
    return reducer.read(indices);
  };

  if (!reducer.getKind() || axes.empty())
    return lowering.map(result.getType(), [&](ValueRange kept) {
      auto step = [&](ValueRange reduced, ValueRange state) {
        return reducer.combine(state, read(kept, reduced));
      };
      return reducer.finish(b.loops(extents, reducer.start(), step));
    });

  Type type = RankedTensorType::get(shapeOf(result), toSignless(reducer.getAccumulatorType()));
  auto elements = [&](ValueRange indices) {
    return read(indices.drop_back(axes.size()), indices.take_back(axes.size()));
  };
  Value total = ReduceOp::create(b, type, *reducer.getKind(), extents, lowering.inRegion(elements))
                    .getResult(0);
  bool startsAtIdentity = reducer.startsAtIdentity();
  if (startsAtIdentity && type == toSignless(result.getType()))
    return total;
  return lowering.map(result.getType(), [&](ValueRange indices) {
    Values state = {b.make<tensor::ExtractOp>(total, indices)};
    return reducer.finish(startsAtIdentity ? state : reducer.combine(reducer.start(), state));
  });
}

Values lowerReduce(Lowering &lowering, stablehlo::ReduceOp op) {
  return llvm::map_to_vector(op->getResults(), [&](OpResult result) {
    return result.use_empty() ? Value() : lowerResult(lowering, op, result);
  });
}

} // namespace

void addReductionRules(Rules &rules) { rules.add(lowerReduce); }

} // namespace faltung::kernel
