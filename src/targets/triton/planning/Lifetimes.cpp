#include "targets/triton/planning/Lifetimes.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/Overwrites.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// Of the tensor and of its views, without those that make the views.
SmallVector<OpOperand *> findUses(Value tensor) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : tensor.getUses()) {
    if (auto view = dyn_cast<ViewOp>(use.getOwner()))
      uses.append(findUses(view));
    else
      uses.push_back(&use);
  }
  return uses;
}

/// The op of the tensor's own block after which nothing needs it.
Operation *findLastUse(Value tensor) {
  Block *block = tensor.getParentBlock();
  Operation *last = tensor.getDefiningOp() ? tensor.getDefiningOp() : &block->front();
  for (OpOperand *use : findUses(tensor))
    if (Operation *user = block->findAncestorOpInBlock(*use->getOwner());
        last->isBeforeInBlock(user))
      last = user;
  return last;
}

/// Visits the ops that the host runs, in order.
void walkHost(Operation *root, function_ref<void(Operation *)> visit) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return isKernelOp(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

bool takesOver(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isKernelOp(op))
    return use.getOperandNumber() < getOverwrittenOperands(op).size();
  return isa<TensorType>(use.get().getType()) &&
         isa<scf::WhileOp, scf::ForOp, scf::YieldOp, func::ReturnOp>(op);
}

/// Whether `other` is over by the time that `op` runs, or is on another side of a branch.
bool isOutOfTheWay(Operation *other, Operation *op) {
  for (Operation *outer = op;; outer = outer->getParentOp())
    if (Operation *beside = outer->getBlock()->findAncestorOpInBlock(*other))
      return beside == outer ? outer != op : beside->isBeforeInBlock(outer);
}

bool isFreeFor(OpOperand &use) {
  Value tensor = findViewed(use.get());
  Operation *op = use.getOwner();
  // A loop would come back to it.
  for (Operation *outer = op; outer->getBlock() != tensor.getParentBlock();)
    if (outer = outer->getParentOp(); !isa<scf::IfOp>(outer))
      return false;
  return isOwned(tensor) && llvm::all_of(findUses(tensor), [&](OpOperand *other) {
           return other == &use || isOutOfTheWay(other->getOwner(), op);
         });
}

} // namespace

int64_t bytesOf(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  return type.getNumElements() * getStorageBytes(type.getElementType());
}

bool isOwned(Value tensor) {
  tensor = findViewed(tensor);
  if (Operation *op = tensor.getDefiningOp())
    return !isa<func::CallOp, arith::ConstantOp>(op);
  return !isa<func::FuncOp>(tensor.getParentBlock()->getParentOp());
}

bool isPrepared(Value tensor) {
  auto argument = dyn_cast<BlockArgument>(findViewed(tensor));
  return !isOwned(tensor) && (!argument || graph::isWeightArgument(argument));
}

DenseMap<Operation *, SmallVector<Value>> findDeaths(func::FuncOp function) {
  DenseMap<Operation *, SmallVector<Value>> deaths;
  auto add = [&](ValueRange values) {
    for (Value value : values)
      if (isa<TensorType>(value.getType()))
        deaths[findLastUse(value)].push_back(value);
  };
  walkHost(function, [&](Operation *op) {
    if (!isa<ViewOp>(op))
      add(op->getResults());
    if (!isKernelOp(op))
      for (Region &region : op->getRegions())
        add(region.getArguments());
  });
  return deaths;
}

LogicalResult insertCopies(ModuleOp module) {
  SmallVector<OpOperand *> uses;
  walkHost(module, [&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (takesOver(use))
        uses.push_back(&use);
  });
  for (OpOperand *use : uses) {
    if (isFreeFor(*use))
      continue;
    OpBuilder builder(use->getOwner());
    Value tensor = use->get();
    use->set(MapOp::create(builder, tensor.getLoc(), cast<RankedTensorType>(tensor.getType()),
                           [&](OpBuilder &b, Location loc, ValueRange point) -> Value {
                             return tensor::ExtractOp::create(b, loc, tensor, point);
                           }));
  }
  return success();
}

} // namespace faltung::triton
