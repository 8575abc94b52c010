#include "targets/ttnn/preparation/Rules.h"

#include "graph/FoldEmpty.h"
#include "graph/InlineCalls.h"
#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/preparation/Preparation.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

bool isEmpty(Value x) { return productOf(shapeOf(x)) == 0; }

Results foldEmpty(TensorBuilder &b, Operation *op) {
  if (!isa<ReduceOp, ReduceWindowOp, SortOp, chlo::TopKOp, GatherOp, ScatterOp, PadOp>(op))
    return {};
  Results results = llvm::map_to_vector(op->getResults(), [&](OpResult x) -> Value {
    return isEmpty(x) ? b.full(0, shapeOf(x), getElementTypeOrSelf(x))
                      : graph::foldEmptyOperand(b, x);
  });
  return llvm::is_contained(results, Value()) ? Results() : results;
}

void applyEverywhere(ModuleOp module, Rule rule) {
  module.walk([&](Operation *op) {
    auto values = llvm::to_vector(llvm::concat<Value>(op->getOperands(), op->getResults()));
    if (op->use_empty() || !isa<func::FuncOp, WhileOp, IfOp>(op->getParentOp()) ||
        !hasStaticShapes(op) || !llvm::all_of(values, storedTypeOf))
      return;
    OpBuilder builder(op);
    TensorBuilder b(builder, op->getLoc());
    if (Results results = (llvm::any_of(values, isEmpty) ? foldEmpty : rule)(b, op);
        !results.empty())
      op->replaceAllUsesWith(results);
  });
  graph::eraseDeadOps(module);
}

} // namespace

LogicalResult callLayers(ModuleOp module) {
  for (Rule rule : {recognizeNorm, recognizeAttention, recognizeUpsampling, recognizeArgmax})
    applyEverywhere(module, rule);
  return success();
}

LogicalResult expandOps(ModuleOp module) {
  module.walk([](GetDimensionSizeOp op) {
    OpBuilder builder(op);
    if (hasStaticShapes(op))
      op.replaceAllUsesWith(
          Value(TensorBuilder(builder, op.getLoc())
                    .full(shapeOf(op.getOperand()) [op.getDimension()], {}, builder.getI32Type())));
  });
  for (Rule rule : {expandReduction, expandSort, expandMovement, expandElementwise})
    applyEverywhere(module, rule);
  return success();
}

} // namespace faltung::ttnn
