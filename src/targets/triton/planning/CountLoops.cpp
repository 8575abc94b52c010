#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/ir/KernelOps.h"
#include "targets/triton/planning/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/OwningOpRef.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// A longer loop asks the GPU whether it goes on.
constexpr int64_t mostSteps = 1 << 14;

/// Folds the integers of one step. A tensor of one element stands for that element.
class Evaluator {
public:
  Evaluator() = default;
  Evaluator(scf::WhileOp loop, ArrayRef<Attribute> state) {
    for (auto [tested, used, value] :
         llvm::zip_equal(loop.getBeforeArguments(), loop.getAfterArguments(), state))
      for (Value argument : {tested, used})
        known[argument] = value;
  }

  /// Null if it depends on data.
  Attribute evaluate(Value value) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    Attribute result = compute(value);
    return known[value] = result;
  }

  std::optional<bool> holds(Value condition) {
    auto bit = dyn_cast_or_null<IntegerAttr>(evaluate(condition));
    return bit ? std::optional(bit.getValue().getBoolValue()) : std::nullopt;
  }

private:
  Attribute compute(Value value) {
    Operation *op = value.getDefiningOp();
    auto tensor = dyn_cast<ShapedType>(value.getType());
    if (!op || !getElementTypeOrSelf(value).isIntOrIndex() ||
        (tensor && tensor.getNumElements() != 1))
      return {};
    if (auto map = dyn_cast<MapOp>(op))
      return evaluate(map.getBody().front().getTerminator()->getOperand(0));
    if (isa<tensor::ExtractOp, ViewOp>(op))
      return getElementTypeOrSelf(op->getOperand(0)) == getElementTypeOrSelf(value)
                 ? evaluate(op->getOperand(0))
                 : Attribute();
    if (tensor || op->getNumRegions() > 0 || op->getNumResults() > 1)
      return {};
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) { return evaluate(x); });
    if (llvm::is_contained(operands, Attribute()))
      return {};
    // Folding may change the op.
    OwningOpRef<Operation *> copy = op->clone();
    SmallVector<OpFoldResult> folded;
    if (failed(copy.get()->fold(operands, folded)) || folded.empty())
      return {};
    auto same = dyn_cast<Value>(folded.front());
    return !same                           ? cast<Attribute>(folded.front())
           : same.getDefiningOp() == *copy ? Attribute()
                                           : evaluate(same);
  }

  DenseMap<Value, Attribute> known;
};

/// The steps in which a branch is taken, if those are known and follow each other.
struct Run {
  scf::IfOp branch;
  int64_t first = 0, end = 0;
  bool isKnown = true;

  void record(int64_t step, std::optional<bool> isTaken) {
    isKnown &= isTaken.has_value();
    if (!isTaken.value_or(false))
      return;
    first = first == end ? step : first;
    isKnown &= step == first || step == end;
    end = step + 1;
  }
};

std::optional<int64_t> runAhead(scf::WhileOp loop, MutableArrayRef<Run> runs) {
  Evaluator evaluator;
  ValueRange next = loop.getInits();
  for (int64_t step = 0; step < mostSteps; ++step) {
    evaluator = {loop, llvm::map_to_vector(next, [&](Value x) { return evaluator.evaluate(x); })};
    std::optional<bool> goesOn = evaluator.holds(loop.getConditionOp().getCondition());
    if (!goesOn || !*goesOn)
      return goesOn ? std::optional(step) : std::nullopt;
    for (Run &run : runs)
      run.record(step, evaluator.holds(run.branch.getCondition()));
    next = loop.getYieldOp().getOperands();
  }
  return std::nullopt;
}

/// Hoisting has let everything read directly what a loop only handed on.
scf::WhileOp dropInvariantState(scf::WhileOp loop) {
  BitVector isDropped(loop.getNumResults());
  SmallVector<Value> inits, results;
  for (auto [index, passed] : llvm::enumerate(loop.getConditionOp().getArgs())) {
    isDropped[index] = passed != loop.getBeforeArguments()[index];
    if (!isDropped[index]) {
      inits.push_back(loop.getInits()[index]);
      results.push_back(loop.getResult(index));
    }
  }
  loop.getYieldOp()->eraseOperands(isDropped);
  for (Block *block : {loop.getBeforeBody(), loop.getAfterBody()})
    block->eraseArguments(isDropped);
  loop.getConditionOp().getArgsMutable().assign(loop.getBeforeArguments());
  IRRewriter b(loop);
  auto slim = scf::WhileOp::create(b, loop.getLoc(), ValueRange(inits).getTypes(), inits);
  slim.getBefore().takeBody(loop.getBefore());
  slim.getAfter().takeBody(loop.getAfter());
  b.replaceAllUsesWith(results, slim.getResults());
  loop.erase();
  return slim;
}

void count(scf::WhileOp loop) {
  SmallVector<Run> runs;
  loop.getAfter().walk([&](scf::IfOp branch) {
    if (!getScalarRegion(branch))
      runs.push_back({branch});
  });
  std::optional<int64_t> steps = runAhead(loop, runs);
  if (!steps)
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto index = [&](int64_t value) { return arith::ConstantIndexOp::create(b, value).getResult(); };
  Value zero = index(0), end = index(*steps);
  auto counted = scf::ForOp::create(b, zero, end, index(1), loop.getInits());
  counted.getBody()->clear();
  IRRewriter(b).mergeBlocks(loop.getAfterBody(), counted.getBody(), counted.getRegionIterArgs());
  for (Run &run : llvm::make_filter_range(runs, std::mem_fn(&Run::isKnown))) {
    b.setInsertionPoint(run.branch);
    auto compare = [&](arith::CmpIPredicate predicate, int64_t bound) {
      return arith::CmpIOp::create(b, predicate, counted.getInductionVar(), index(bound));
    };
    Value hasBegun = compare(arith::CmpIPredicate::sge, run.first);
    run.branch.getConditionMutable().assign(
        arith::AndIOp::create(b, hasBegun, compare(arith::CmpIPredicate::slt, run.end)));
  }
  loop.replaceAllUsesWith(counted);
  loop.erase();
}

} // namespace

LogicalResult countLoops(ModuleOp module) {
  for (scf::WhileOp loop : collectOps<scf::WhileOp>(module))
    if (scf::WhileOp slim = dropInvariantState(loop); !getScalarRegion(slim))
      count(slim);
  simplifyKernels(module, [](Operation *) {});
  return success();
}

} // namespace faltung::triton
