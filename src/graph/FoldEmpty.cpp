#include "graph/FoldEmpty.h"

#include "graph/Lookups.h"
#include "stablehlo/Ops.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {

Value foldEmptyOperand(TensorBuilder &b, OpResult result) {
  Operation *op = result.getOwner();
  unsigned index = result.getResultNumber();
  RankedTensorType type = tensorTypeOf(result);
  if (isa<ReduceOp, ReduceWindowOp, PadOp>(op))
    return b.broadcast(
        b.convert(op->getOperand(op->getNumResults() + index), type.getElementType()),
        type.getShape(), {});
  if (isa<DotGeneralOp, DotOp, ConvolutionOp>(op))
    return b.zeros(type.getShape(), type.getElementType());
  if (auto joined = dyn_cast<ConcatenateOp>(op))
    return b.concatenate(llvm::to_vector(joined.getInputs()), int64_t(joined.getDimension()));
  // An index vector of no entries addresses the origin.
  if (auto gather = dyn_cast<GatherOp>(op); gather && productOf(shapeOf(gather.getOperand())) > 0)
    return flattenGather(b, gather);
  if (auto scatter = dyn_cast<ScatterOp>(op);
      scatter && productOf(shapeOf(scatter.getUpdates()[0])) > 0)
    return op->getNumResults() == 1 ? flattenScatter(b, scatter) : Value();
  return isa<ScatterOp, DynamicUpdateSliceOp>(op)
             ? b.convert(op->getOperand(index), type.getElementType())
             : Value();
}

} // namespace faltung::graph
