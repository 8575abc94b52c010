#include "kernel/fusion/SimplifyRegions.h"

#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The outcome of comparing a value in `range` with zero, if the range decides it.
std::optional<bool> decide(arith::CmpIPredicate predicate, Interval range) {
  auto outcome = [](bool always, bool never) {
    return always || never ? std::optional(always) : std::nullopt;
  };
  bool isZero = range.isPoint() && range.least == 0;
  bool avoidsZero = range.least > 0 || range.most < 0;
  switch (predicate) {
  case arith::CmpIPredicate::slt:
    return outcome(range.most < 0, range.least >= 0);
  case arith::CmpIPredicate::sge:
    return outcome(range.least >= 0, range.most < 0);
  case arith::CmpIPredicate::sle:
    return outcome(range.most <= 0, range.least > 0);
  case arith::CmpIPredicate::sgt:
    return outcome(range.least > 0, range.most <= 0);
  case arith::CmpIPredicate::eq:
    return outcome(isZero, avoidsZero);
  case arith::CmpIPredicate::ne:
    return outcome(avoidsZero, isZero);
  default:
    return std::nullopt;
  }
}

/// The read that a branch yields, if all else that it does is to compute indices.
tensor::ExtractOp soleRead(Block &branch) {
  auto read = branch.getTerminator()->getOperand(0).getDefiningOp<tensor::ExtractOp>();
  auto isHarmless = [&](Operation &op) {
    return &op == read.getOperation() || isOpTriviallyDead(&op) || isa<arith::ConstantOp>(op) ||
           isIntegerArithmetic(&op) || readsCounter(&op);
  };
  bool isSole = read && read->getBlock() == &branch && read->hasOneUse() &&
                llvm::all_of(branch.without_terminator(), isHarmless);
  return isSole ? read : nullptr;
}

/// Replaces values but erases nothing, so that what `RegionIndices` has learnt stays valid.
class RegionSimplifier {
public:
  explicit RegionSimplifier(Region &region) : indices(region), builder(region.getContext()) {}

  void simplify(Block &block) {
    Materialized::ScopeTy scope(materialized);
    for (Operation &op : llvm::make_early_inc_range(block))
      simplify(&op);
  }

  /// Whether it has replaced an op by another.
  bool hasReplaced() const { return replacements > 0; }

private:
  using Materialized = llvm::ScopedHashTable<AffineExpr, Value>;

  Value materialize(Location loc, AffineExpr expr) {
    Value value = materialized.lookup(expr);
    if (!value)
      materialized.insert(expr, value = indices.materialize(builder, loc, expr));
    return value;
  }

  void replace(Operation *op, ValueRange values) {
    replacements += !op->use_empty();
    op->replaceAllUsesWith(values);
  }

  void simplify(Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        simplify(block);
    builder.setInsertionPoint(op);
    if (auto read = dyn_cast<tensor::ExtractOp>(op))
      return simplifyRead(read);
    if (isa<affine::AffineApplyOp, arith::ConstantOp>(op))
      return;
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get().getType().isIndex())
        operand.set(materialize(op->getLoc(), indices.exprOf(operand.get())));

    if (auto branch = dyn_cast<scf::IfOp>(op))
      simplifyBranch(branch);
    else if (auto compare = dyn_cast<arith::CmpIOp>(op);
             compare && compare.getLhs().getType().isIndex())
      simplifyBoundsTest(compare);
    else if (op->getNumRegions() == 0 && op->getNumResults() == 1)
      fold(op);
  }

  void fold(Operation *op) {
    SmallVector<Value> folded;
    if (succeeded(builder.tryFold(op, folded)) && !folded.empty() &&
        !isa_and_nonnull<ub::PoisonOp>(folded.front().getDefiningOp()))
      replace(op, folded);
  }

  void simplifyRead(tensor::ExtractOp read) {
    read.getIndicesMutable().assign(llvm::map_to_vector(
        indices.indicesOf(read), [&](auto index) { return materialize(read.getLoc(), index); }));
    if (read.getTensor().getDefiningOp<arith::ConstantOp>() &&
        read.getTensor().getType().getNumElements() > 0)
      fold(read);
  }

  void simplifyBoundsTest(arith::CmpIOp compare) {
    AffineExpr difference = indices.exprOf(compare.getLhs()) - indices.exprOf(compare.getRhs());
    if (auto outcome = decide(compare.getPredicate(), indices.getSpace().rangeOf(difference)))
      replace(compare,
              arith::ConstantIntOp::create(builder, compare.getLoc(), *outcome, 1).getResult());
  }

  void hoistBody(Block &branch, Operation *before, Operation *except = nullptr) {
    for (Operation &op : llvm::make_early_inc_range(branch.without_terminator()))
      if (&op != except)
        op.moveBefore(before);
  }

  void simplifyBranch(scf::IfOp branch) {
    if (branch.getNumResults() == 0)
      return;
    if (APInt condition; matchPattern(branch.getCondition(), m_ConstantInt(&condition))) {
      Block &taken = condition.isOne() ? *branch.thenBlock() : *branch.elseBlock();
      hoistBody(taken, branch);
      replace(branch, taken.getTerminator()->getOperands());
      return;
    }
    if (branch.getNumResults() != 1)
      return;

    // Edge padding arrives as a concatenation of slices of one tensor.
    tensor::ExtractOp first = soleRead(*branch.thenBlock());
    tensor::ExtractOp second = soleRead(*branch.elseBlock());
    if (!first || !second || first.getTensor() != second.getTensor())
      return;
    hoistBody(*branch.thenBlock(), branch, first);
    hoistBody(*branch.elseBlock(), branch, second);
    SmallVector<Value> chosen;
    for (auto [a, b] : llvm::zip(first.getIndices(), second.getIndices()))
      chosen.push_back(
          indices.exprOf(a) == indices.exprOf(b)
              ? a
              : arith::SelectOp::create(builder, branch.getLoc(), branch.getCondition(), a, b));
    replace(
        branch,
        tensor::ExtractOp::create(builder, first.getLoc(), first.getTensor(), chosen).getResult());
  }

  RegionIndices indices;
  OpBuilder builder;
  Materialized materialized;
  int64_t replacements = 0;
};

/// Leaves the insides of kernels alone.
void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op))
      op.erase();
    else if (op.getNumRegions() > 0 && !isKernelOp(&op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          eraseUnused(inner);
  }
}

} // namespace

void simplifyRegions(Operation *kernel) {
  IRRewriter rewriter(kernel->getContext());
  // What is replaced or merged may show that two indices are equal, or a branch is a read. The
  // bound is for folds that undo each other.
  constexpr int mostRounds = 8;
  for (int round = 0; round < mostRounds; ++round) {
    bool hasReplaced = false, hasMerged = false;
    for (Region &region : kernel->getRegions()) {
      if (region.empty())
        continue;
      eraseUnused(region.front());
      RegionSimplifier simplifier(region);
      simplifier.simplify(region.front());
      hasReplaced |= simplifier.hasReplaced();
      eraseUnused(region.front());
    }
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, kernel, &hasMerged);
    if (!hasReplaced && !hasMerged)
      break;
  }
}

void simplifyKernels(Operation *root, function_ref<void(Operation *)> simplify) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isKernelOp(op))
      return WalkResult::advance();
    simplify(op);
    return WalkResult::skip();
  });
  root->walk<WalkOrder::PreOrder>([](func::FuncOp function) {
    for (Block &block : function.getBody())
      eraseUnused(block);
    return WalkResult::skip();
  });
}

} // namespace faltung::kernel
