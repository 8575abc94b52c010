#include "graph/CancelTransposes.h"

#include "graph/Permutable.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ControlFlowOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

using Permutation = SmallVector<int64_t>;

/// Bounds the work on an island that has many different transposes at its shores.
constexpr size_t maxCandidates = 8;

double elementsOf(Value tensor) { return static_cast<double>(productOf(shapeOf(tensor))); }

TransposeOp asPlainTranspose(Operation *op) {
  auto transpose = dyn_cast_or_null<TransposeOp>(op);
  if (!transpose || !hasStaticShapes(op) || !op->getDiscardableAttrDictionary().empty() ||
      getElementTypeOrSelf(transpose.getOperand()) != getElementTypeOrSelf(transpose.getType()))
    return {};
  return transpose;
}

/// A reduction of one tensor takes its operand in any order.
ReduceOp asPlainReduce(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  bool isPlain = reduce && op->getNumResults() == 1 && hasStaticShapes(op) &&
                 op->getDiscardableAttrDictionary().empty();
  return isPlain ? reduce : ReduceOp();
}

/// How the result of `reduce` is transposed when its operand is transposed by `order`.
Permutation orderOfKeptAxes(ReduceOp reduce, ArrayRef<int64_t> order) {
  Permutation kept;
  for (int64_t axis : order)
    if (!llvm::is_contained(reduce.getDimensions(), axis))
      kept.push_back(axis - llvm::count_if(reduce.getDimensions(),
                                           [&](int64_t reduced) { return reduced < axis; }));
  return kept;
}

void composeWithProducer(TransposeOp op) {
  OpBuilder builder(op);
  Value composed =
      TensorBuilder(builder, op.getLoc()).transpose(op.getOperand(), op.getPermutation());
  op.getResult().replaceAllUsesWith(composed);
  op.erase();
}

Value transposeAtDefinition(Value tensor, ArrayRef<int64_t> order, Location loc) {
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  return TensorBuilder(builder, loc).transpose(tensor, order);
}

void permuteReduce(ReduceOp reduce, ArrayRef<int64_t> order) {
  Permutation kept = orderOfKeptAxes(reduce, order), placeOf = invertPermutationVector(order);
  auto axes = llvm::map_to_vector(reduce.getDimensions(), [&](int64_t d) { return placeOf[d]; });
  llvm::sort(axes);
  reduce.setDimensions(axes);

  Value result = reduce.getResult(0);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  result.setType(
      cast<RankedTensorType>(result.getType()).clone(applyPermutation(shapeOf(result), kept)));
  Value restored = transposeAtDefinition(result, invertPermutationVector(kept), reduce.getLoc());
  for (OpOperand *use : uses)
    use->set(restored);
}

/// The axis along which `op` gathers whole rows and leaves them on that axis. Outside of loops a
/// gather is a lookup in a table, which is best left with its rows first.
std::optional<int64_t> axisOfRows(Operation *op) {
  auto gather = dyn_cast<GatherOp>(op);
  if (!gather || !op->getParentOfType<WhileOp>() || !hasStaticShapes(op) ||
      !op->getDiscardableAttrDictionary().empty())
    return std::nullopt;
  GatherDimensionNumbersAttr numbers = gather.getDimensionNumbers();
  ArrayRef<int64_t> indexed = numbers.getStartIndexMap();
  if (indexed.size() != 1 || numbers.getCollapsedSliceDims() != indexed ||
      !numbers.getOperandBatchingDims().empty() ||
      llvm::is_contained(numbers.getOffsetDims(), indexed.front()))
    return std::nullopt;
  Shape row(shapeOf(gather.getOperand()));
  row[indexed.front()] = 1;
  bool isWhole = gather.getSliceSizes().equals(row) && shapeOf(gather).size() == row.size();
  return isWhole ? std::optional(indexed.front()) : std::nullopt;
}

/// The operands whose axes have the order of the result's. None if `op` cannot be in an island.
SmallVector<OpOperand *> orderedOperands(Operation *op) {
  if (isPermutable(op))
    return llvm::to_vector(llvm::make_pointer_range(op->getOpOperands()));
  if (axisOfRows(op))
    return {&op->getOpOperand(0)};
  SmallVector<OpOperand *> returned;
  if (isa<IfOp>(op) && op->getNumResults() == 1 && hasStaticShapes(op))
    for (Region &branch : op->getRegions())
      returned.push_back(&branch.front().getTerminator()->getOpOperand(0));
  return returned;
}

void permuteMember(Operation *op, ArrayRef<int64_t> order) {
  if (auto gather = dyn_cast<GatherOp>(op)) {
    int64_t axis = gather.getDimensionNumbers().getStartIndexMap().front();
    int64_t moved = llvm::find(order, axis) - order.begin();
    auto others = llvm::to_vector(llvm::seq<int64_t>(std::ssize(order)));
    llvm::erase(others, moved);
    gather.setDimensionNumbersAttr(
        GatherDimensionNumbersAttr::get(op->getContext(), others, moved, {}, {}, moved,
                                        gather.getDimensionNumbers().getIndexVectorDim()));
    gather.setSliceSizes(applyPermutation(gather.getSliceSizes(), order));
  }
  permuteInPlace(op, order);
}

class Island {
public:
  explicit Island(ArrayRef<Operation *> ops) : ops(ops), members(llvm::from_range, ops) {
    DenseSet<OpOperand *> inside;
    for (Operation *op : ops)
      for (OpOperand *operand : orderedOperands(op)) {
        if (members.contains(operand->get().getDefiningOp()))
          inside.insert(operand);
        else if (!shapeOf(operand->get()).empty())
          inputs.push_back(operand);
      }
    for (Operation *op : ops)
      for (OpOperand &use : op->getUses())
        if (!inside.contains(&use))
          outputs.push_back(&use);
  }

  void takeCheapestOrder() {
    int64_t rank = std::ssize(shapeOf(ops.front()->getResult(0)));
    Permutation best = llvm::to_vector(llvm::seq<int64_t>(rank));
    double least = costOf(best);
    for (const Permutation &order : candidates()) {
      if (double cost = costOf(order); cost < least) {
        least = cost;
        best = order;
      }
    }
    if (!isIdentityPermutation(best))
      permute(best);
  }

private:
  /// The orders that would cancel a transpose at a shore.
  SmallVector<Permutation> candidates() const {
    SmallVector<Permutation> orders;
    auto consider = [&](const Permutation &order) {
      if (orders.size() < maxCandidates && !llvm::is_contained(orders, order))
        orders.push_back(order);
    };
    for (OpOperand *input : inputs)
      if (TransposeOp transpose = asPlainTranspose(input->get().getDefiningOp()))
        consider(invertPermutationVector(transpose.getPermutation()));
    for (OpOperand *output : outputs)
      if (TransposeOp transpose = asPlainTranspose(output->getOwner()))
        consider(Permutation(transpose.getPermutation()));
    return orders;
  }

  /// The elements transposed at the shores if every tensor of the island is transposed by `order`.
  double costOf(ArrayRef<int64_t> order) const {
    bool moves = !isIdentityPermutation(order);
    double cost = 0;
    DenseSet<Value> counted;
    for (OpOperand *input : inputs) {
      Value tensor = input->get();
      Operation *producer = tensor.getDefiningOp();
      if (!counted.insert(tensor).second || isa_and_nonnull<ConstantOp, BroadcastInDimOp>(producer))
        continue;
      if (TransposeOp transpose = asPlainTranspose(producer)) {
        bool cancels = isIdentityPermutation(applyPermutation(transpose.getPermutation(), order));
        bool isShared = llvm::any_of(tensor.getUsers(), [&](Operation *user) {
          return !members.contains(user) && !asPlainReduce(user);
        });
        cost += elementsOf(tensor) * (int(!cancels) + int(moves && isShared));
      } else if (moves) {
        cost += elementsOf(tensor);
      }
    }
    for (OpOperand *output : outputs) {
      if (TransposeOp transpose = asPlainTranspose(output->getOwner())) {
        cost += transpose.getPermutation() == order ? 0 : elementsOf(output->get());
      } else if (ReduceOp reduce = asPlainReduce(output->getOwner())) {
        if (!isIdentityPermutation(orderOfKeptAxes(reduce, order)))
          cost += elementsOf(reduce.getResult(0));
      } else if (moves && counted.insert(output->get()).second) {
        cost += elementsOf(output->get());
      }
    }
    return cost;
  }

  void permute(ArrayRef<int64_t> order) {
    for (Operation *op : ops)
      permuteMember(op, order);

    // Outputs come first, since an input may be a transpose of one.
    llvm::MapVector<Value, Value> restored, permuted;
    SmallVector<TransposeOp> users;
    for (OpOperand *output : outputs) {
      if (ReduceOp reduce = asPlainReduce(output->getOwner())) {
        permuteReduce(reduce, order);
        continue;
      }
      Value tensor = output->get(), &original = restored[tensor];
      if (!original) {
        // Not composed with a producer, whose operand is yet to be permuted.
        OpBuilder builder(tensor.getContext());
        builder.setInsertionPointAfterValue(tensor);
        Permutation inverse = invertPermutationVector(order);
        auto type = cast<RankedTensorType>(tensor.getType());
        original = TransposeOp::create(builder, tensor.getLoc(),
                                       type.clone(applyPermutation(type.getShape(), inverse)),
                                       tensor, ArrayRef<int64_t>(inverse));
      }
      output->set(original);
      if (TransposeOp transpose = asPlainTranspose(output->getOwner()))
        users.push_back(transpose);
    }
    for (OpOperand *input : inputs) {
      Value &tensor = permuted[input->get()];
      if (!tensor)
        tensor = transposeAtDefinition(input->get(), order, input->getOwner()->getLoc());
      input->set(tensor);
    }
    // Reductions follow, so that the old order need not be kept for them alone.
    for (auto [original, tensor] : permuted)
      if (!isa_and_nonnull<ConstantOp, BroadcastInDimOp>(original.getDefiningOp()))
        for (Operation *user : SmallVector<Operation *>(original.getUsers()))
          if (ReduceOp reduce = asPlainReduce(user)) {
            reduce->setOperand(0, tensor);
            permuteReduce(reduce, order);
          }
    llvm::for_each(users, composeWithProducer);
    for (auto [tensor, original] : restored)
      if (original.use_empty())
        original.getDefiningOp()->erase();
  }

  ArrayRef<Operation *> ops;
  DenseSet<Operation *> members;
  SmallVector<OpOperand *> inputs;  ///< Tensors from outside that the island reads.
  SmallVector<OpOperand *> outputs; ///< Uses of its tensors outside.
};

SmallVector<SmallVector<Operation *>> findIslands(ModuleOp module) {
  llvm::EquivalenceClasses<Operation *> classes;
  SmallVector<Operation *> permutable;
  DenseMap<Value, Operation *> firstUsers;
  module.walk([&](Operation *op) {
    SmallVector<OpOperand *> operands = orderedOperands(op);
    if (operands.empty() || shapeOf(op->getResult(0)).size() < 2)
      return;
    permutable.push_back(op);
    classes.insert(op);
    // The users of one tensor belong together too, since one transpose serves them all.
    for (OpOperand *use : operands) {
      Value operand = use->get();
      Operation *producer = operand.getDefiningOp();
      if (classes.contains(producer))
        classes.unionSets(producer, op);
      else if (!shapeOf(operand).empty() &&
               !isa_and_nonnull<ConstantOp, BroadcastInDimOp>(producer))
        classes.unionSets(firstUsers.try_emplace(operand, op).first->second, op);
    }
  });

  DenseMap<Operation *, size_t> numbers;
  SmallVector<SmallVector<Operation *>> islands;
  for (Operation *op : permutable) {
    auto [entry, isNew] = numbers.try_emplace(classes.getLeaderValue(op), islands.size());
    if (isNew)
      islands.emplace_back();
    islands[entry->second].push_back(op);
  }
  return islands;
}

void composeTransposes(ModuleOp module) {
  module.walk([](Operation *op) {
    if (TransposeOp transpose = asPlainTranspose(op))
      composeWithProducer(transpose);
  });
  eraseUnusedMovement(module);
}

} // namespace

LogicalResult cancelTransposes(ModuleOp module) {
  composeTransposes(module);
  for (ArrayRef<Operation *> ops : findIslands(module))
    Island(ops).takeCheapestOrder();
  composeTransposes(module);
  return success();
}

} // namespace faltung::graph
