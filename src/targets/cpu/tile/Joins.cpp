#include "targets/cpu/tile/Joins.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace faltung::tile {

bool isStructuredControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op);
}

SmallVector<Join> getJoins(Operation *op) {
  SmallVector<Join> joins;
  auto connect = [&](MutableArrayRef<OpOperand> sources, ArrayRef<ValueRange> targetLists) {
    for (auto [index, source] : llvm::enumerate(sources)) {
      joins.push_back({&source, {}});
      for (ValueRange targets : targetLists)
        joins.back().targets.push_back(targets[index]);
    }
  };

  if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    for (OpOperand &operand : op->getOpOperands())
      if (auto argument = branch.getSuccessorBlockArgument(operand.getOperandNumber()))
        joins.push_back({&operand, {*argument}});
    return joins;
  }
  if (auto condition = dyn_cast<scf::ConditionOp>(op)) {
    scf::WhileOp loop = condition.getParentOp();
    connect(op->getOpOperands().drop_front(), {loop.getAfterArguments(), loop.getResults()});
    return joins;
  }

  // A yield goes where its loop's initial values go.
  bool isYield = isa<scf::YieldOp>(op);
  Operation *owner = isYield ? op->getParentOp() : op;
  if (auto loop = dyn_cast<scf::ForOp>(owner))
    connect(op->getOpOperands().take_back(loop.getNumResults()),
            {loop.getRegionIterArgs(), loop.getResults()});
  else if (auto loop = dyn_cast<scf::WhileOp>(owner))
    connect(op->getOpOperands(), {loop.getBeforeArguments()});
  else if (isYield && isStructuredControlFlow(owner))
    connect(op->getOpOperands(), {owner->getResults()});
  return joins;
}

} // namespace faltung::tile
