#include "graph/stream/Stages.h"

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"

#include <set>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// Bounds the recursion of whatever walks inlined ops, and the size of their copies.
constexpr int64_t deepestInlining = 64;
/// Ops are copied for each range of them that is read, and each `x + shift(x)` can double those.
constexpr int64_t mostRanges = 256;

int64_t elementsOf(Value tensor) {
  return isa<RankedTensorType>(tensor.getType()) ? productOf(shapeOf(tensor)) : 0;
}

bool isElementwise(Operation *op) {
  return op->getNumResults() == 1 &&
         (op->hasTrait<OpTrait::Elementwise>() || isa<SelectOp, ClampOp>(op));
}

bool isLight(Operation *op) {
  return isElementwise(op) ||
         isa<ConstantOp, IotaOp, BroadcastInDimOp, BroadcastOp, TransposeOp, ReshapeOp, ReverseOp,
             SliceOp, PadOp, ConcatenateOp, GatherOp>(op);
}

bool isProduct(Operation *op) { return isa<ConvolutionOp, DotGeneralOp, DotOp>(op); }

/// The ops after `core` that it can apply as it writes, the last of which is then its only reader.
/// A reshape counts only as part of a whole shuffle, such as depth-to-space: by itself it would
/// hide the channels.
SmallVector<Operation *> findEpilogue(Operation *core, function_ref<bool(Operation *)> isFree) {
  enum class Shuffle : uint8_t { None, Opened, Permuted } shuffle = Shuffle::None;
  auto isEarlier = [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); };
  std::set<Operation *, decltype(isEarlier)> waiting;
  SmallVector<Operation *> ops;
  size_t kept = 0;
  int64_t bytes = bytesOf(core->getResult(0));
  for (Operation *op = core; std::ssize(ops) < deepestInlining;) {
    for (Operation *user : op->getUsers())
      waiting.insert(core->getBlock()->findAncestorOpInBlock(*user));
    if (waiting.empty())
      break;
    op = waiting.extract(waiting.begin()).value();
    bool moves = isa<TransposeOp, ReshapeOp>(op) && waiting.empty();
    if (!isFree(op) || !(moves || isElementwise(op)) ||
        elementsOf(op->getResult(0)) != elementsOf(core->getResult(0)))
      break;
    if (isa<ReshapeOp>(op))
      shuffle = shuffle == Shuffle::Permuted ? Shuffle::None : Shuffle::Opened;
    else if (moves && shuffle == Shuffle::Opened)
      shuffle = Shuffle::Permuted;
    ops.push_back(op);
    if (waiting.empty() && shuffle == Shuffle::None && bytesOf(op->getResult(0)) <= bytes)
      std::tie(kept, bytes) = std::pair(ops.size(), bytesOf(op->getResult(0)));
  }
  ops.truncate(kept);
  return ops;
}

/// Counts the ranges of stored values that a range of an inlined one takes. Weights count apart.
class RangeCounter {
public:
  explicit RangeCounter(const WeightAnalysis &weights) : weights(weights) {}

  /// Takes the op as inlined, until it is `store`d.
  int64_t count(Operation *op) {
    if (!isLight(op))
      return 0;
    Value result = op->getResult(0);
    Counts own;
    for (Value operand : op->getOperands()) {
      if (weights.isWeight(operand) != weights.isWeight(result))
        continue;
      if (auto found = counts.find(operand); found == counts.end())
        own[operand] = 1;
      else
        for (auto [source, ranges] : found->second)
          own[source] = ranges;
    }
    int64_t total = llvm::sum_of(llvm::make_second_range(own));
    if (isa<SliceOp, PadOp, ConcatenateOp, GatherOp>(op)) {
      own.clear();
      // A constant or an iota has no source, but is copied as well.
      own[result] = std::max<int64_t>(total, 1);
    }
    counts[result] = std::move(own);
    return total;
  }

  void store(Value value) { counts.erase(value); }

private:
  /// For each stored or shifted value that is taken place by place.
  using Counts = llvm::SmallMapVector<Value, int64_t, 2>;

  const WeightAnalysis &weights;
  DenseMap<Value, Counts> counts;
};

} // namespace

int64_t bytesOf(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return 0;
  Type element = type.getElementType();
  int64_t width = element.isIntOrFloat() ? divideUp(element.getIntOrFloatBitWidth(), 8) : 8;
  // Sums of very many of these must not overflow.
  return std::min(productOf({elementsOf(tensor), width}), int64_t{1} << 48);
}

SetVector<Value> readsOf(Operation *op) {
  SetVector<Value> reads(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), reads);
  return reads;
}

Stages::Stages(func::FuncOp entry, const DenseSet<Operation *> &recomputed)
    : weights(entry), results(llvm::from_range, entry.front().getTerminator()->getOperands()) {
  findEpilogues(entry.front());
  RangeCounter ranges(weights);
  for (Operation &op : entry.front().without_terminator()) {
    bool isTooWide = ranges.count(&op) > mostRanges;
    if (op.getNumResults() > 0 && isWeight(op.getResult(0))) {
      if (isTooWide) {
        wholeWeights.insert(op.getResult(0));
        ranges.store(op.getResult(0));
      }
      continue;
    }
    Origin origin;
    for (Value read : readsOf(&op)) {
      origin.roots.insert_range(rootsOf(read));
      if (auto found = origins.find(read); found != origins.end())
        origin.depth = std::max(origin.depth, found->second.depth + 1);
    }
    if (op.getNumResults() == 1)
      origins[op.getResult(0)] = origin;
    if (recomputed.contains(&op)) {
      unfused.insert(op.getResult(0));
    } else if (!absorbed.contains(&op) &&
               (isTooWide || origin.depth > deepestInlining || mustBeStored(&op))) {
      for (Value result : op.getResults()) {
        origins.erase(result);
        ranges.store(result);
      }
      stages.push_back(describe(&op));
    }
  }
  putSideBranchesFirst();
  for (auto [index, stage] : llvm::enumerate(stages)) {
    indices[stage.op] = index;
    for (Value input : stage.inputs)
      readers[input].push_back(index);
  }
}

/// Of two convolutions that are added, the later one takes the sum.
void Stages::findEpilogues(Block &body) {
  auto isFree = [&](Operation *op) { return !absorbed.contains(op) && !cores.contains(op); };
  for (Operation &core : llvm::reverse(body)) {
    if (!isProduct(&core) || isWeight(core.getResult(0)))
      continue;
    SmallVector<Operation *> ops = findEpilogue(&core, isFree);
    ops.insert(ops.begin(), &core);
    cores[ops.pop_back_val()] = &core;
    absorbed.insert_range(ops);
  }
}

bool Stages::mustBeStored(Operation *op) const {
  if (!isLight(op) || cores.contains(op) || isResult(op->getResult(0)))
    return true;
  // Inlining a residual sum would keep the results of all earlier blocks alive.
  Value result = op->getResult(0);
  auto isLarge = [&](Value root) { return elementsOf(root) >= elementsOf(result); };
  return isElementwise(op) && llvm::count_if(origins.at(result).roots, isLarge) > 1 &&
         llvm::none_of(op->getOperands(), [&](Value operand) {
           return llvm::count_if(rootsOf(operand), isLarge) > 1;
         });
}

Stage Stages::describe(Operation *op) {
  Stage stage{.op = op, .core = cores.lookup_or(op, op)};
  bool fusesOperands = isLight(op) || isProduct(op) || isa<ReduceOp, ReduceWindowOp>(op);
  SetVector<Value> seen = readsOf(op);
  for (Value read : seen)
    if (!fusesOperands && origins.contains(read))
      unfused.insert(read);
  for (size_t next = 0; next < seen.size(); ++next) {
    Value value = seen[next];
    if (origins.contains(value)) {
      stage.inlined.push_back(value);
      seen.insert_range(readsOf(value.getDefiningOp()));
    } else if (!isWeight(value)) {
      stage.inputs.push_back(value);
    }
  }
  return stage;
}

/// Small stages that depend on nothing large, such as an embedding of the time step for each
/// block, would otherwise stand in the middle of a region that needs them whole.
void Stages::putSideBranchesFirst() {
  int64_t largest = 0;
  for (const Stage &stage : stages)
    for (Value result : stage.op->getResults())
      largest = std::max(largest, bytesOf(result));
  auto isSmall = [&](Value value) { return bytesOf(value) <= largest / 256; };
  DenseSet<Operation *> side;
  auto isAside = [&](Value v) { return !v.getDefiningOp() || side.contains(v.getDefiningOp()); };
  std::vector<Stage> first, rest;
  for (Stage &stage : stages) {
    if (isMemoryEffectFree(stage.op) && llvm::all_of(stage.op->getResults(), isSmall) &&
        llvm::all_of(stage.inputs, isAside))
      side.insert(stage.op);
    (side.contains(stage.op) ? first : rest).push_back(std::move(stage));
  }
  stages = std::move(first);
  llvm::move(rest, std::back_inserter(stages));
}

std::optional<size_t> Stages::producerOf(Value value) const {
  auto found = indices.find(value.getDefiningOp());
  return found == indices.end() ? std::nullopt : std::optional(found->second);
}

ArrayRef<size_t> Stages::readersOf(Value value) const {
  auto found = readers.find(value);
  return found == readers.end() ? ArrayRef<size_t>() : found->second;
}

bool Stages::isInlined(Value value) const {
  Operation *op = value.getDefiningOp();
  return origins.contains(value) ||
         (op && isWeight(value) && isLight(op) && !wholeWeights.contains(value));
}

SmallVector<Value> Stages::rootsOf(Value value) const {
  if (auto found = origins.find(value); found != origins.end())
    return SmallVector<Value>(found->second.roots.getArrayRef());
  return isWeight(value) ? SmallVector<Value>() : SmallVector{value};
}

} // namespace faltung::graph
