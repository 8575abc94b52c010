#include "graph/stream/Stream.h"
#include "kernel/lowering/Lowering.h"
#include "stablehlo/ops/ControlFlowOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The loop or branch that gives `results` takes over what streaming has said of `op`.
Values withStreamingAttributes(Operation *op, Values results) {
  for (StringRef name :
       {graph::stepsAttributeName, graph::unsetAttributeName, graph::inFileAttributeName})
    if (Attribute value = op->getAttr(name); value && !results.empty())
      results.front().getDefiningOp()->setAttr(name, value);
  return results;
}

Values lowerWhile(Lowering &lowering, stablehlo::WhileOp op) {
  ScalarBuilder &b = lowering.builder;
  Values initial = llvm::map_to_vector(op->getOperands(),
                                       [&](Value operand) { return lowering.lowered(operand); });
  auto test = [&](ValueRange state) {
    Value goesOn = lowering.lowerRegion(op.getCond(), state).front();
    scf::ConditionOp::create(b, b.make<tensor::ExtractOp>(goesOn, ValueRange()), state);
  };
  auto step = [&](ValueRange state) {
    scf::YieldOp::create(b, lowering.lowerRegion(op.getBody(), state));
  };
  auto loop = scf::WhileOp::create(b, ValueRange(initial).getTypes(), initial,
                                   lowering.inRegion(test), lowering.inRegion(step));
  return withStreamingAttributes(op, loop.getResults());
}

Values lowerIf(Lowering &lowering, stablehlo::IfOp op) {
  Values results = lowering.builder.branch(
      lowering.read(op.getPred()), [&] { return lowering.lowerRegion(op.getTrueBranch(), {}); },
      [&] { return lowering.lowerRegion(op.getFalseBranch(), {}); });
  return withStreamingAttributes(op, results);
}

/// Searches `branches` by halves. `isBefore(n)` says whether a branch before the nth is chosen.
Values chooseBranch(Lowering &lowering, MutableArrayRef<Region> branches,
                    function_ref<Value(int64_t)> isBefore) {
  if (branches.size() == 1)
    return lowering.lowerRegion(branches.front(), {});
  size_t half = branches.size() / 2;
  return lowering.builder.branch(
      isBefore(branches[half].getRegionNumber()),
      [&] { return chooseBranch(lowering, branches.take_front(half), isBefore); },
      [&] { return chooseBranch(lowering, branches.drop_front(half), isBefore); });
}

Values lowerCase(Lowering &lowering, stablehlo::CaseOp op) {
  ScalarBuilder &b = lowering.builder;
  // The comparison is unsigned because a negative index also means the last branch.
  return chooseBranch(lowering, op.getBranches(), [&](int64_t branch) {
    Value isBefore = lowering.map(RankedTensorType::get({}, b.getI1Type()), [&](ValueRange) {
      Value index = lowering.readPosition(op.getIndex());
      return b.compare(arith::CmpIPredicate::ult, index, b.integerLike(index, branch));
    });
    return b.make<tensor::ExtractOp>(isBefore, ValueRange());
  });
}

} // namespace

void addControlFlowRules(Rules &rules) {
  rules.add(lowerCase);
  rules.add(lowerIf);
  rules.add(lowerWhile);
}

} // namespace faltung::kernel
