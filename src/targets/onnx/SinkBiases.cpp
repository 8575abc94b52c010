#include "graph/InlineCalls.h"
#include "graph/WeightAnalysis.h"
#include "graph/patterns/Patterns.h"
#include "stablehlo/building/Arrays.h"
#include "targets/onnx/Preparation.h"

using namespace mlir;
using namespace faltung::stablehlo;
using namespace faltung::graph::patterns;

namespace faltung::onnx {
namespace {

/// A number for each channel, in a tensor whose channels have `inner` elements.
struct Bias {
  Value vector;
  int64_t channels, inner;
};

/// Collects convolutions that together give each element of `x` one term.
bool findTakers(Value x, const Bias &bias, SmallVectorImpl<Value> &takers, int depth = 0) {
  constexpr int maxDepth = 32;
  Operation *op = x.getDefiningOp();
  if (!op || !x.hasOneUse() || x.user_begin()->getBlock() != op->getBlock() || depth > maxDepth)
    return false;
  auto follow = [&](Value operand) { return findTakers(operand, bias, takers, depth + 1); };
  if (isa<ConvolutionOp>(op)) {
    takers.push_back(x);
    return shapeOf(x)[1] == bias.channels && productOf(shapeOf(x).drop_front(2)) == bias.inner;
  }
  if (isa<ReshapeOp>(op))
    return follow(op->getOperand(0));
  if (isa<AddOp>(op))
    return llvm::any_of(op->getOperands(), [&, count = takers.size()](Value operand) {
      takers.truncate(count);
      return follow(operand);
    });
  auto joined = dyn_cast<ConcatenateOp>(op);
  return joined && llvm::all_of(joined.getInputs(), [&](Value part) {
           int64_t run = productOf(shapeOf(part).drop_front(joined.getDimension()));
           return run % (bias.channels * bias.inner) == 0 && follow(part);
         });
}

void sink(AddOp op, const graph::WeightAnalysis &weights) {
  Value sums = op.getLhs();
  if (!hasStaticShapes(op) || !isa<FloatType>(tensorTypeOf(op).getElementType()) ||
      !weights.isWeight(op.getRhs()) || weights.isWeight(sums) || producerOf<ConvolutionOp>(sums))
    return;
  auto [vector, runs] = Spread::of(op.getRhs());
  if (llvm::count(runs.isMarked, false) != 1)
    return;
  Bias bias{vector, productOf(shapeOf(vector)), runs.isMarked.back() ? runs.sizes.back() : 1};
  SmallVector<Value> takers;
  if (!findTakers(sums, bias, takers))
    return;

  // The ops on the way move down to the bias, which may be computed after them.
  SmallVector<Operation *> moved;
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  for (Value taker : takers) {
    OpOperand &use = *taker.use_begin();
    for (Operation *user = use.getOwner(); user != op; user = *user->user_begin())
      moved.push_back(user);
    use.set(b.add(taker, b.broadcast(b.reshape(vector, bias.channels), shapeOf(taker), 1)));
  }
  llvm::sort(moved, [](Operation *one, Operation *other) { return one->isBeforeInBlock(other); });
  for (Operation *step : moved)
    step->moveBefore(op);
  op.getResult().replaceAllUsesWith(op.getLhs());
  op.erase();
}

} // namespace

LogicalResult sinkBiases(ModuleOp module) {
  graph::WeightAnalysis weights(module);
  SmallVector<AddOp> sums;
  module.walk([&](AddOp op) { sums.push_back(op); });
  for (AddOp op : sums)
    sink(op, weights);
  graph::eraseDeadOps(module);
  return success();
}

} // namespace faltung::onnx
