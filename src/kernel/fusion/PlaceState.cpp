#include "kernel/fusion/PlaceState.h"

#include "graph/stream/Step.h"
#include "kernel/fusion/Overwrites.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "stablehlo/EntryAttributes.h"
#include "support/Invariant.h"
#include "support/SortStably.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The last of some ops, among those of one block. An op that is nested stands for its ancestor.
class Latest {
public:
  explicit Latest(Block *block) : block(block) {}

  void add(Operation *other) {
    other = other ? block->findAncestorOpInBlock(*other) : nullptr;
    if (other && (!op || op->isBeforeInBlock(other)))
      op = other;
  }

  void addReaders(Value tensor, Operation *except) {
    for (Operation *user : tensor.getUsers()) {
      if (isa<ViewOp>(user))
        addReaders(user->getResult(0), except);
      else if (!except->isAncestor(user))
        add(user);
    }
  }

  Operation *op = nullptr;

private:
  Block *block;
};

/// Moves a map or an update to just after `latest` and what it reads, unless it is needed sooner.
bool moveAfter(Operation *op, Latest latest) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  for (Value input : inputs)
    latest.add(input.getDefiningOp());
  for (Value init : getOverwrittenOperands(op))
    latest.addReaders(init, op);
  if (!latest.op)
    return true;
  auto comesLater = [&](Operation *user) {
    return latest.op->isBeforeInBlock(op->getBlock()->findAncestorOpInBlock(*user));
  };
  if (!llvm::all_of(op->getUsers(), comesLater) || latest.op == op->getBlock()->getTerminator() ||
      !canDelay(op, latest.op->getNextNode()))
    return false;
  op->moveAfter(latest.op);
  return true;
}

void placeNext(Value old, OpOperand &next) {
  Operation *end = next.getOwner();
  Operation *producer = findViewed(next.get()).getDefiningOp();
  if (!producer || producer->getBlock() != end->getBlock())
    return;
  Latest reader(end->getBlock());
  reader.addReaders(old, producer);
  if (reader.op == end || (isa<MapOp, UpdateOp>(producer) && moveAfter(producer, reader)) ||
      !reader.op || reader.op->isBeforeInBlock(producer))
    return;

  OpBuilder builder(reader.op->getNextNode());
  if (Operation *view = next.get().getDefiningOp(); reader.op->isBeforeInBlock(view))
    builder.setInsertionPointAfter(view);
  auto copy = [&](OpBuilder &b, Location loc, ValueRange indices) -> Value {
    return tensor::ExtractOp::create(b, loc, next.get(), indices);
  };
  next.set(MapOp::create(builder, producer->getLoc(), cast<RankedTensorType>(next.get().getType()),
                         copy));
}

void placeAll(ValueRange olds, MutableArrayRef<OpOperand> nexts) {
  SmallVector<std::pair<Value, OpOperand *>> state;
  for (auto [old, next] : llvm::zip(olds, nexts))
    if (isa<RankedTensorType>(old.getType()))
      state.emplace_back(old, &next);
  // A counter is placed after the larger maps that read it. Updates go last, so that each ends up
  // next to the convolution that may take it in.
  auto rankOf = [](const std::pair<Value, OpOperand *> &entry) {
    return std::pair(isa_and_nonnull<UpdateOp>(entry.second->get().getDefiningOp()),
                     -cast<ShapedType>(entry.first.getType()).getNumElements());
  };
  sortStably(state, [&](auto &a, auto &b) { return rankOf(a) < rankOf(b); });
  for (auto [old, next] : state)
    placeNext(old, *next);
}

void placeFill(MapOp fill) {
  for (OpOperand &use : llvm::make_early_inc_range(fill->getUses()))
    if (isa<scf::WhileOp, scf::YieldOp>(use.getOwner()))
      use.set(OpBuilder(use.getOwner()).clone(*fill)->getResult(0));
  if (fill->use_empty())
    fill.erase();
}

} // namespace

MutableArrayRef<OpOperand> getNextState(func::FuncOp function) {
  size_t count = llvm::count_if(llvm::seq(function.getNumArguments()), [&](unsigned index) {
    return function.getArgAttr(index, graph::stateAttributeName);
  });
  MutableArrayRef<OpOperand> results = function.front().getTerminator()->getOpOperands();
  while (!results.empty() && function.getResultAttr(results.size() - 1, stablehlo::checkAttribute))
    results = results.drop_back();
  invariant(results.size() >= count &&
                function.getResultTypes().slice(results.size() - count, count) ==
                    function.getArgumentTypes().take_back(count),
            "a step gives its next state just before its checks");
  return results.take_back(count);
}

LogicalResult placeState(ModuleOp module) {
  for (MapOp map : collectOps<MapOp>(module))
    if (readsOnly(map.getBody(), [](Value) { return false; }) && costOf(map.getBody()).isFree())
      placeFill(map);
  for (scf::WhileOp loop : collectOps<scf::WhileOp>(module))
    placeAll(loop.getAfterArguments(), loop.getYieldOp()->getOpOperands());
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    MutableArrayRef<OpOperand> nexts = getNextState(function);
    placeAll(function.getArguments().take_back(nexts.size()), nexts);
  }
  return success();
}

} // namespace faltung::kernel
