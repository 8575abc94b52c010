#include "targets/triton/planning/Memory.h"

#include "graph/WeightAnalysis.h"
#include "targets/triton/planning/ConvPlan.h"
#include "targets/triton/planning/Lifetimes.h"
#include "targets/triton/planning/LoopPlans.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// PyTorch hands memory out in such blocks.
int64_t allocatedBytesOf(ValueRange tensors) {
  constexpr int64_t block = 512;
  int64_t bytes = 0;
  for (Value tensor : tensors)
    if (isa<TensorType>(tensor.getType()))
      bytes += llvm::alignTo(bytesOf(tensor), block);
  return bytes;
}

/// Follows the tensors that one function makes.
class Ledger {
public:
  explicit Ledger(func::FuncOp function) : deaths(findDeaths(function)) {
    follow(function.front(), 0);
  }

  int64_t peak = 0;
  DenseMap<Operation *, int64_t> heldAt;

private:
  void follow(Block &block, int64_t held) {
    for (Operation &op : block) {
      int64_t made =
          isa<ViewOp, func::CallOp, arith::ConstantOp>(op) ? 0 : allocatedBytesOf(op.getResults());
      if (isKernelOp(&op)) {
        heldAt[&op] = held + made - allocatedBytesOf(getOverwrittenOperands(&op));
        peak = std::max(peak, heldAt[&op] + scratchOf(&op));
      } else {
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            follow(inner, held);
      }
      held += made - allocatedBytesOf(llvm::filter_to_vector(deaths.lookup(&op), isOwned));
    }
  }

  static int64_t scratchOf(Operation *op) {
    if (auto conv = dyn_cast<ConvOp>(op))
      return scratchBytesOf(conv);
    auto reduce = dyn_cast<ReduceOp>(op);
    int64_t pieces = reduce && bytesOf(op->getResult(0)) ? planReduce(reduce).pieces : 1;
    return pieces > 1 ? pieces * allocatedBytesOf(op->getResults()) : 0;
  }

  DenseMap<Operation *, SmallVector<Value>> deaths;
};

} // namespace

func::CallOp findPrepareCall(func::FuncOp entry) {
  auto calls = entry.getOps<func::CallOp>();
  return calls.empty() ? nullptr : *calls.begin();
}

func::FuncOp calleeOf(func::CallOp call) {
  return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
}

SmallVector<Value> findUnpreparedWeights(func::FuncOp entry) {
  SmallVector<Value> weights;
  for (BlockArgument argument : entry.getArguments())
    if (graph::isWeightArgument(argument) &&
        !llvm::all_of(argument.getUsers(), llvm::IsaPred<func::CallOp>))
      weights.push_back(argument);
  entry.walk([&](arith::ConstantOp constant) {
    if (isa<TensorType>(constant.getType()))
      weights.push_back(constant);
  });
  return weights;
}

Memory Memory::of(func::FuncOp entry) {
  Footprint footprint{.weights = allocatedBytesOf(findUnpreparedWeights(entry))};
  int64_t whilePreparing = 0, largestFilter = 0;
  if (func::CallOp call = findPrepareCall(entry)) {
    footprint.weights += allocatedBytesOf(call.getResults());
    // A weight that is not on the device is brought there when it is needed.
    for (Value weight : call.getOperands())
      whilePreparing = std::max(whilePreparing, allocatedBytesOf(weight));
    whilePreparing += Ledger(calleeOf(call)).peak;
  }
  entry.walk([&](ConvOp conv) {
    if (conv->hasAttr(winogradAttributeName)) {
      footprint.spare += winogradFilterBytesOf(conv);
      largestFilter = std::max(largestFilter, winogradFilterBytesOf(conv));
    }
  });
  footprint.weights += footprint.spare;
  // A filter is transformed in f32, a point at a time.
  whilePreparing = std::max(whilePreparing, footprint.weights + largestFilter);

  int64_t inputs = 0, results = allocatedBytesOf(entry.front().getTerminator()->getOperands());
  for (BlockArgument argument : entry.getArguments())
    inputs += graph::isWeightArgument(argument) ? 0 : allocatedBytesOf(argument);
  Ledger ledger(entry);
  footprint.inputsAndResults = inputs + results;
  footprint.working = std::max<int64_t>(ledger.peak - results, 0);
  footprint.peak =
      inputs + std::max(footprint.weights + results + footprint.working, whilePreparing);
  for (auto &[op, held] : ledger.heldAt)
    held += inputs + footprint.weights;
  return {footprint, std::move(ledger.heldAt)};
}

} // namespace faltung::triton
