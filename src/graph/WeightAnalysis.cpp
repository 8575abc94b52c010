#include "graph/WeightAnalysis.h"

#include "graph/ArgumentTypes.h"
#include "stablehlo/ops/ControlFlowOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace faltung::graph {

static bool isControlFlow(Operation *op) {
  return isa<stablehlo::WhileOp, stablehlo::IfOp, stablehlo::CaseOp, scf::WhileOp, scf::IfOp,
             scf::IndexSwitchOp>(op);
}

bool isWeightArgument(BlockArgument argument) {
  auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  auto type =
      function.getArgAttrOfType<StringAttr>(argument.getArgNumber(), argumentTypeAttributeName);
  return type && (type == "parameter" || type == "constant");
}

WeightAnalysis::WeightAnalysis(Operation *root, function_ref<bool(Operation *)> admits) {
  root->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    weights.insert_range(llvm::make_filter_range(function.getArguments(), isWeightArgument));
    visit(function.getBody(), admits);
    return WalkResult::skip();
  });
}

bool WeightAnalysis::readsOnlyWeights(Region &region) const {
  bool all = true;
  visitUsedValuesDefinedAbove(region, region, [&](OpOperand *use) { all &= isWeight(use->get()); });
  return all;
}

void WeightAnalysis::visit(Region &region, function_ref<bool(Operation *)> admits) {
  for (Operation &op : region.getOps()) {
    // A loop that a branch guards need not end when it is run unasked.
    bool isGuarded = isControlFlow(&op) && !isa<func::FuncOp>(op.getParentOp());
    if (op.getNumResults() > 0 && !isGuarded && (!admits || admits(&op)) &&
        llvm::all_of(op.getOperands(), [&](Value operand) { return isWeight(operand); }) &&
        llvm::all_of(op.getRegions(), [&](Region &inner) { return readsOnlyWeights(inner); }) &&
        isMemoryEffectFree(&op)) {
      ops.push_back(&op);
      weights.insert_range(op.getResults());
    } else if (isControlFlow(&op)) {
      for (Region &inner : op.getRegions())
        visit(inner, admits);
    }
  }
}

} // namespace faltung::graph
