#include "graph/SlabAttention.h"

#include "graph/axes/Passage.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ReductionOps.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// A slab of scores has about this many elements, unless that leaves too few rows to multiply well.
constexpr int64_t slabElements = int64_t{1} << 19;
constexpr int64_t minSlabRows = 48;

int64_t elementsOf(Value tensor) { return productOf(shapeOf(tensor)); }

/// Whether a slab of the result needs just a dynamic slice of the same rows of each operand.
bool takesSlabs(const Passage &passage) {
  return passage.isOneToOne() && passage.axis.runs == 1 &&
         llvm::all_of(passage.operands, [](const std::optional<Reach> &reach) {
           return !reach || reach->axis.runs == 1;
         });
}

/// The ops from one product to the next, each with the way in which the rows pass it.
struct Chain {
  llvm::MapVector<Operation *, Passage> passages;
  Operation *last = nullptr;

  bool add(OpOperand &use, Axis axis) {
    Operation *op = use.getOwner();
    if (op->getNumResults() != 1 || op->getBlock() != use.get().getParentBlock())
      return false;
    std::optional<Passage> passage = followAxis(use, axis);
    return passage && takesSlabs(*passage) &&
           passages.insert({op, *passage}).first->second.axis == passage->axis;
  }
};

std::optional<Chain> findChain(DotGeneralOp first, Axis axis) {
  Chain chain;
  chain.passages[first] = findPassages(first, axis).front();
  for (size_t next = 0; next < chain.passages.size(); ++next) {
    Operation *op = chain.passages.begin()[next].first;
    if (next > 0 && isa<DotGeneralOp>(op)) {
      if (std::exchange(chain.last, op))
        return std::nullopt;
      continue;
    }
    for (OpOperand &use : op->getUses())
      if (!chain.add(use, chain.passages[op].axis))
        return std::nullopt;
  }
  auto ops = llvm::make_first_range(chain.passages);
  if (!chain.last || llvm::none_of(ops, llvm::IsaPred<ReduceOp>) ||
      llvm::any_of(ops, [&](Operation *op) { return chain.last->isBeforeInBlock(op); }) ||
      2 * elementsOf(chain.last->getResult(0)) > elementsOf(first))
    return std::nullopt;
  return chain;
}

Value index(TensorBuilder &b, int64_t value) { return b.full(value, {}, b.builder.getI64Type()); }

SmallVector<Value> startOf(TensorBuilder &b, Value tensor, Axis axis, Value row) {
  SmallVector<Value> start(shapeOf(tensor).size(), index(b, 0));
  start[axis.dimension] = row;
  return start;
}

/// The last op's result, in so many `rows` from `row`.
Value buildSlab(OpBuilder &builder, ArrayRef<Passage> passages, Value row, int64_t rows) {
  IRMapping slabs;
  for (const Passage &passage : passages) {
    TensorBuilder b(builder, passage.op->getLoc());
    SmallVector<Value> pieces(passage.op->getOperands());
    for (auto [x, reach] : llvm::zip_equal(pieces, passage.operands)) {
      if (slabs.contains(x))
        x = slabs.lookup(x);
      else if (reach)
        x = b.dynamicSlice(x, startOf(b, x, reach->axis, row), reach->axis.resized(x, rows));
    }
    slabs.map(passage.op->getResults(), passage.build(b, {0, rows}, pieces));
  }
  return slabs.lookup(passages.back().op->getResult(0));
}

/// The last slab is moved back to fit, since dynamic slices and updates clamp their start.
void replaceByLoop(const Chain &chain, int64_t rows) {
  auto passages = llvm::to_vector<0>(llvm::make_second_range(chain.passages));
  llvm::sort(passages,
             [](const Passage &a, const Passage &b) { return a.op->isBeforeInBlock(b.op); });
  Value result = chain.last->getResult(0);
  Axis axis = passages.back().axis;

  OpBuilder builder(chain.last);
  TensorBuilder b(builder, chain.last->getLoc());
  auto goesOn = [&](ValueRange state) -> Value {
    return b.compare(state[0], ComparisonDirection::LT, index(b, axis.lengthIn(result)));
  };
  auto step = [&](ValueRange state) -> SmallVector<Value> {
    Value slab = buildSlab(builder, passages, state[0], rows);
    Value updated = b.dynamicUpdateSlice(state[1], slab, startOf(b, result, axis, state[0]));
    return {b.add(state[0], index(b, rows)), updated};
  };
  SmallVector<Value> state = {index(b, 0),
                              b.zeros(shapeOf(result), tensorTypeOf(result).getElementType())};
  result.replaceAllUsesWith(b.whileLoop(state, goesOn, step).back());
  for (const Passage &passage : llvm::reverse(passages))
    passage.op->erase();
}

} // namespace

LogicalResult slabAttention(ModuleOp module) {
  return slabAttentionExcept(module, [](Operation *) { return false; });
}

LogicalResult slabAttentionExcept(ModuleOp module, function_ref<bool(Operation *)> isLeft) {
  SmallVector<DotGeneralOp> products;
  module.walk([&](DotGeneralOp dot) { products.push_back(dot); });
  DenseSet<Operation *> erased;
  for (DotGeneralOp dot : products) {
    if (erased.contains(dot) || !hasStaticShapes(dot) || elementsOf(dot) < 4 * slabElements)
      continue;
    ArrayRef<int64_t> shape = shapeOf(dot);
    int64_t batchRank = std::ssize(dot.getDotDimensionNumbers().getLhsBatchingDimensions());
    for (int64_t axis : llvm::seq(batchRank, std::ssize(shape))) {
      int64_t size = shape[axis];
      int64_t slabs = size / std::max(slabElements / (elementsOf(dot) / size), minSlabRows);
      if (std::optional<Chain> chain = slabs > 1 ? findChain(dot, {axis}) : std::nullopt) {
        erased.insert(chain->last);
        if (!isLeft(chain->last))
          replaceByLoop(*chain, divideUp(size, slabs));
        break;
      }
    }
  }
  return success();
}

} // namespace faltung::graph
