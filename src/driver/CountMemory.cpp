#include "driver/CountMemory.h"

#include "graph/WeightAnalysis.h"
#include "graph/stream/Stages.h"
#include "runtime/MemoryEstimate.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ControlFlowOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

using namespace mlir;
using namespace faltung::stablehlo;
using faltung::graph::bytesOf;
using faltung::runtime::sumOfBytes;

namespace faltung {
namespace {

Operation *findLastUser(Value value) {
  Operation *last = value.getDefiningOp();
  for (Operation *user : value.getUsers())
    if (user = last->getBlock()->findAncestorOpInBlock(*user); last->isBeforeInBlock(user))
      last = user;
  return last;
}

class WorkingMemory {
public:
  explicit WorkingMemory(const graph::WeightAnalysis &weights) : weights(weights) {}

  /// The most that the ops of `block` hold at once, beside its arguments.
  int64_t peakOf(Block &block) {
    int64_t live = 0, peak = 0;
    DenseMap<Operation *, int64_t> freedAfter;
    for (Operation &op : block) {
      int64_t made = 0, inside = 0, freed = freedAfter.lookup(&op);
      for (Value result : op.getResults()) {
        int64_t bytes = bytesHeldBy(result);
        Operation *last = findLastUser(result);
        (last == &op ? freed : freedAfter[last]) += bytes;
        made += bytes;
      }
      if (isa<WhileOp, IfOp, CaseOp>(op))
        for (Region &region : op.getRegions())
          inside = std::max(inside, peakOf(region.front()));
      int64_t reused = reusesOperands(&op) ? std::min(made, freedAfter.lookup(&op)) : 0;
      peak = std::max(peak, sumOfBytes({live, made - reused, inside}));
      live += made - freed;
    }
    return peak;
  }

private:
  static bool reusesOperands(Operation *op) {
    return op->hasTrait<OpTrait::Elementwise>() ||
           isa<ReshapeOp, DynamicUpdateSliceOp, WhileOp>(op);
  }

  int64_t bytesHeldBy(Value value) const {
    Operation *op = value.getDefiningOp();
    if (weights.isWeight(value) || llvm::any_of(value.getUsers(), llvm::IsaPred<func::ReturnOp>))
      return 0;
    if (isa<BroadcastInDimOp>(op))
      return bytesOf(op->getOperand(0));
    bool updatesState = isa<DynamicUpdateSliceOp>(op) && isa<BlockArgument>(op->getOperand(0)) &&
                        isa<WhileOp>(op->getParentOp());
    return updatesState ? 0 : bytesOf(value);
  }

  const graph::WeightAnalysis &weights;
};

} // namespace

Footprint countMemory(func::FuncOp function) {
  graph::WeightAnalysis weights(function);
  Footprint footprint{.working = WorkingMemory(weights).peakOf(function.front())};
  auto add = [](int64_t &part, Value value) { part = sumOfBytes({part, bytesOf(value)}); };
  for (Value argument : function.getArguments())
    add(weights.isWeight(argument) ? footprint.weights : footprint.inputsAndResults, argument);
  for (Value result : function.front().getTerminator()->getOperands())
    add(footprint.inputsAndResults, result);
  DenseSet<Value> kept;
  function.walk([&](Operation *op) {
    if (auto constant = dyn_cast<ConstantOp>(op); constant && !constant.getValue().isSplat())
      kept.insert(op->getResult(0));
    else if (isa<ConvolutionOp, DotGeneralOp>(op))
      if (Value filter = op->getOperand(1); weights.isWeight(filter) && isa<OpResult>(filter))
        kept.insert(filter);
  });
  for (Value value : kept)
    add(footprint.weights, value);
  footprint.peak = sumOfBytes({footprint.inputsAndResults, footprint.weights, footprint.working});
  return footprint;
}

} // namespace faltung
