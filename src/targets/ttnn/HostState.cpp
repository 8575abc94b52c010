#include "targets/ttnn/HostState.h"

#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// The one use of `x` or of a view of it that is no slice, if all slices come before it.
OpOperand *useAfterSlices(Value x) {
  SmallVector<Value> views{x};
  SmallVector<Operation *> slices;
  SmallVector<OpOperand *> others;
  while (!views.empty()) {
    for (OpOperand &use : views.pop_back_val().getUses()) {
      if (auto reshape = dyn_cast<ReshapeOp>(use.getOwner()))
        views.push_back(reshape);
      else if (isa<SliceRowsOp>(use.getOwner()))
        slices.push_back(x.getParentBlock()->findAncestorOpInBlock(*use.getOwner()));
      else
        others.push_back(&use);
    }
  }
  Operation *last = others.size() == 1 ? others.front()->getOwner() : nullptr;
  bool isLast = last && last->getBlock() == x.getParentBlock() &&
                llvm::all_of(slices, [&](Operation *op) { return op->isBeforeInBlock(last); });
  return isLast ? others.front() : nullptr;
}

/// The updates that lead from a part of the state to its next value, if nothing sees the old rows
/// after them.
SmallVector<Operation *> findWritesInPlace(BlockArgument state) {
  SmallVector<Operation *> writes;
  OpOperand *use = useAfterSlices(state);
  while (use && isa<UpdateRowsOp>(use->getOwner()) && use->getOperandNumber() == 0)
    use = useAfterSlices(writes.emplace_back(use->getOwner())->getResult(0));
  if (use != &state.getOwner()->getTerminator()->getOpOperand(state.getArgNumber()))
    writes.clear();
  return writes;
}

} // namespace

HostState::HostState(Operation *root) {
  root->walk([&](stablehlo::WhileOp loop) {
    for (unsigned place : statePlaces(loop)) {
      BlockArgument state = loop.getBody().getArgument(place);
      SmallVector<Operation *> found = findWritesInPlace(state);
      if (found.empty() || loop->getResult(place).use_empty())
        continue;
      states.insert(state);
      writes.insert_range(found);
    }
  });
}

bool HostState::isWrittenBy(Operation *op) const {
  return writes.contains(op) ||
         (isa<ReshapeOp, GatherRowsOp, SelectRowsOp>(op) &&
          llvm::all_of(op->getUsers(), [&](Operation *user) { return isWrittenBy(user); }));
}

} // namespace faltung::ttnn
