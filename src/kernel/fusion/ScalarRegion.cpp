#include "kernel/fusion/ScalarRegion.h"

#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

bool isOnIndices(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IndexType>) ||
         (op->getNumResults() == 1 && op->getResult(0).getType().isIndex());
}

bool isExpensive(Operation *op) {
  if (isa<math::MathDialect>(op->getDialect()))
    return !isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FloorOp, math::CeilOp>(op);
  return isa<arith::DivFOp, arith::RemFOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
             arith::RemUIOp>(op);
}

/// The ops that compute from a counter and from indices, as for the rows of a slab. They count as
/// index arithmetic, since they too leave the inner loops.
SmallPtrSet<Operation *, 8> findCounterArithmetic(Region &region) {
  SmallPtrSet<Operation *, 8> found;
  auto findCounter = [](Operation *op) {
    return readsCounter(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!region.walk(findCounter).wasInterrupted())
    return found;
  auto isKnown = [&](Value value) {
    return value.getType().isIndex() || found.contains(value.getDefiningOp());
  };
  region.walk([&](Operation *op) {
    if (readsCounter(op) ||
        (isIntegerArithmetic(op) && llvm::all_of(op->getOperands(), isKnown) &&
         (!isExpensive(op) || matchPattern(op->getOperands().back(), m_Constant()))))
      found.insert(op);
  });
  return found;
}

} // namespace

RegionCost costOf(Region &region) {
  RegionCost cost;
  SmallPtrSet<Operation *, 8> onCounters = findCounterArithmetic(region);
  region.walk([&](Operation *op) {
    ++cost.size;
    if (onCounters.contains(op))
      return;
    if (isa<tensor::ExtractOp>(op)) {
      ++cost.reads;
    } else if (isa<scf::IfOp>(op)) {
      cost.hasBranch = true;
    } else if (op->getNumRegions() > 0) {
      cost.hasLoop = true;
    } else if (!op->hasTrait<OpTrait::IsTerminator>() && !isOnIndices(op)) {
      ++cost.arithmetic;
      cost.isExpensive |= isExpensive(op);
    }
  });
  return cost;
}

Region *getScalarRegion(Operation *op) {
  for (; op->getParentOp(); op = op->getParentOp())
    if (isKernelOp(op->getParentOp()))
      return op->getParentRegion();
  return nullptr;
}

int64_t repetitionsOf(Operation *op) {
  int64_t count = 1;
  for (op = op->getParentOp(); !isKernelOp(op); op = op->getParentOp()) {
    if (isa<scf::IfOp>(op))
      continue;
    auto loop = dyn_cast<scf::ForOp>(op);
    Interval range = loop ? rangeOfLoopIndex(loop.getInductionVar()) : Interval::unknown();
    if (range.most == Interval::unknown().most)
      return 0;
    count = productOf({count, range.most - range.least + 1});
  }
  return count;
}

SmallVector<Value> cloneRegion(OpBuilder &builder, Region &region, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(region.front().getTerminator()->getOperands(),
                             [&](Value value) { return mapping.lookup(value); });
}

bool readsOnly(Region &region, function_ref<bool(Value)> isAllowed) {
  auto visit = [&](tensor::ExtractOp read) {
    return isAllowed(read.getTensor()) ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !region.walk(visit).wasInterrupted();
}

bool dependsOnlyOn(Value value, function_ref<bool(Value)> isAllowed) {
  llvm::SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op =
        isa<ShapedType>(reached[next].getType()) ? nullptr : reached[next].getDefiningOp();
    if (op ? op->getNumRegions() > 0 : !isAllowed(reached[next]))
      return false;
    if (op)
      reached.insert_range(op->getOperands());
  }
  return true;
}

bool isFixed(RegionIndices &indices, const Digit &digit) {
  auto dimension = dyn_cast<AffineDimExpr>(digit.source);
  return dimension && dependsOnlyOn(indices.valueOf(dimension), [](Value leaf) {
           return isa<RankedTensorType>(leaf.getType());
         });
}

Value cloneExpression(OpBuilder &builder, Value value, IRMapping &mapping) {
  if (isa<ShapedType>(value.getType()) || mapping.contains(value))
    return mapping.lookupOrDefault(value);
  for (Value operand : value.getDefiningOp()->getOperands())
    cloneExpression(builder, operand, mapping);
  builder.clone(*value.getDefiningOp(), mapping);
  return mapping.lookup(value);
}

void inlineRead(tensor::ExtractOp read, MapOp producer) {
  OpBuilder builder(read);
  read.replaceAllUsesWith(cloneRegion(builder, producer.getBody(), read.getIndices()).front());
  read.erase();
}

void reindexRegion(Region &region, size_t count, ArrayRef<AffineExpr> oldIndices) {
  Block &block = region.front();
  auto builder = OpBuilder::atBlockBegin(&block);
  Location loc = region.getLoc();
  for (size_t i = 0; i < count; ++i)
    block.insertArgument(oldIndices.size() + i, builder.getIndexType(), loc);
  ValueRange fresh = block.getArguments().slice(oldIndices.size(), count);
  for (auto [old, expr] : llvm::zip(block.getArguments(), oldIndices))
    old.replaceAllUsesWith(applyIndex(builder, loc, expr, fresh));
  block.eraseArguments(0, oldIndices.size());
}

} // namespace faltung::kernel
