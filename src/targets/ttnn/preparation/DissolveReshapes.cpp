#include "conv/Pooling.h"
#include "graph/Permutable.h"
#include "graph/Simplify.h"
#include "stablehlo/building/Arrays.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ControlFlowOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"
#include "targets/ttnn/preparation/Preparation.h"
#include "targets/ttnn/preparation/Regrouping.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

using Factor = Regrouping::Factor;

/// Each round dissolves one level of reshapes within reshapes.
constexpr int maxRounds = 4;

bool isMember(Operation *op) {
  if (isa<ReshapeOp>(op))
    return hasStaticShapes(op);
  return graph::isPermutable(op) && !isa<BroadcastInDimOp, PadOp, ReverseOp>(op);
}

/// The axes of the new shape that hold nothing but reduced factors.
Shape whollyReduced(const Regrouping &regrouping, ArrayRef<int64_t> reduced) {
  Shape axes;
  for (const Factor &factor : regrouping.factors)
    if (!llvm::is_contained(axes, factor.toAxis) &&
        llvm::all_of(regrouping.factors, [&](const Factor &other) {
          return other.toAxis != factor.toAxis || llvm::is_contained(reduced, other.fromAxis);
        }))
      axes.push_back(factor.toAxis);
  return axes;
}

/// Whether a reduction gives the same, but for the order of its sums, when it is done in two steps.
bool isSeparable(ReduceOp op) {
  std::optional<conv::Combiner> combiner = conv::combinerOf(op.getBody());
  Type element = getElementTypeOrSelf(op.getOperand(0));
  if (!combiner || !hasStaticShapes(op) || element != getElementTypeOrSelf(op.getResult(0)))
    return false;
  DenseElementsAttr start = splatOf(op.getInitValues().front());
  return combiner != conv::Combiner::Sum ||
         ((element.isF32() || element.isF64()) && start && matchPattern(start, m_AnyZeroFloat()));
}

Value reduceLike(TensorBuilder &b, ReduceOp model, Value x, ArrayRef<int64_t> axes) {
  StringRef combiner = nameOf(*conv::combinerOf(model.getBody()));
  return axes.empty() ? x : b.reduce(x, model.getInitValues().front(), combiner, axes);
}

/// Connected ops that get their data from reshapes and broadcasts, and give it to reshapes and
/// reductions. The reshapes that feed them are among `ops`.
class Island {
public:
  explicit Island(ArrayRef<Operation *> ops) : ops(ops), members(llvm::from_range, ops) {}

  bool dissolve() {
    if (!findExit() || !llvm::all_of(ops, [&](Operation *op) { return canMove(op); }))
      return false;
    for (Operation *op : ops) {
      OpBuilder builder(op);
      TensorBuilder b(builder, op->getLoc());
      moved.map(op->getResult(0), move(b, op));
    }
    for (Operation *op : llvm::reverse(ops)) {
      for (Operation *user : SmallVector<Operation *>(op->getUsers()))
        redirect(user);
      op->erase();
    }
    return true;
  }

private:
  /// Finds the reshape whose result shape the island takes. That of the largest tensor tells most,
  /// since a slice of it may have axes of size 1.
  bool findExit() {
    for (Operation *op : ops)
      for (Operation *user : op->getUsers())
        if (isa<ReshapeOp>(user) && hasStaticShapes(user) &&
            productOf(shapeOf(user->getResult(0))) >= productOf(to))
          std::tie(from, to) = std::pair(shapeOf(op->getResult(0)), shapeOf(user->getResult(0)));
    // Within a loop, the statistics of a norm are apart from their use, and return to no shape.
    if (to.empty() && isa<ReshapeOp>(ops.front()) && ops.front()->getParentOfType<WhileOp>())
      std::tie(from, to) =
          std::pair(shapeOf(ops.front()->getResult(0)), shapeOf(ops.front()->getOperand(0)));
    exit = from == to ? std::nullopt : Regrouping::of(from, to);
    return exit.has_value();
  }

  /// The new axis that is exactly the old one. Only along such axes may sizes differ.
  std::optional<int64_t> counterpartOf(int64_t axis) const {
    for (const Factor &factor : exit->factors)
      if (factor.fromAxis == axis && factor.size == from[axis] && factor.size == to[factor.toAxis])
        return factor.toAxis;
    return std::nullopt;
  }

  std::optional<Shape> newShapeOf(Value x) const {
    Shape shape(to);
    for (auto [axis, size] : llvm::enumerate(shapeOf(x))) {
      if (size == from[axis])
        continue;
      if (size == 0 || !counterpartOf(int64_t(axis)))
        return std::nullopt;
      shape[*counterpartOf(int64_t(axis))] = size;
    }
    return shape;
  }

  Regrouping regroupingOf(Value x) const { return *Regrouping::of(shapeOf(x), *newShapeOf(x)); }

  /// For each new axis of a broadcast's result, its size if the values vary along it, and else 1.
  Shape varyingSizes(BroadcastInDimOp op) const {
    Shape shape = *newShapeOf(op), sizes(shape.size(), 1);
    for (const Factor &factor : regroupingOf(op).factors)
      if (varies(op, factor))
        sizes[factor.toAxis] = shape[factor.toAxis];
    return sizes;
  }

  static bool varies(BroadcastInDimOp op, const Factor &factor) {
    return llvm::any_of(
        llvm::zip_equal(op.getBroadcastDimensions(), shapeOf(op.getOperand())),
        [&](auto axis) { return std::get<0>(axis) == factor.fromAxis && std::get<1>(axis) != 1; });
  }

  bool canMove(Operation *op) const {
    if (!newShapeOf(op->getResult(0)))
      return false;
    if (auto concatenate = dyn_cast<ConcatenateOp>(op);
        concatenate && !counterpartOf(int64_t(concatenate.getDimension())))
      return false;
    auto canEnter = [&](Value x) {
      if (shapeOf(x).empty() || members.contains(x.getDefiningOp()))
        return true;
      if (!newShapeOf(x))
        return false;
      auto broadcast = x.getDefiningOp<BroadcastInDimOp>();
      if (!broadcast || !hasStaticShapes(broadcast))
        return isa_and_nonnull<ConstantOp>(x.getDefiningOp());
      return productOf(varyingSizes(broadcast)) < productOf(shapeOf(x));
    };
    auto canLeave = [&](Operation *user) {
      auto reduce = dyn_cast<ReduceOp>(user);
      if (!reduce)
        return members.contains(user) || isa<ReshapeOp>(user);
      return isSeparable(reduce) &&
             !whollyReduced(regroupingOf(op->getResult(0)), reduce.getDimensions()).empty();
    };
    return (isa<ReshapeOp>(op) ? !members.contains(op->getOperand(0).getDefiningOp())
                               : llvm::all_of(op->getOperands(), canEnter)) &&
           llvm::all_of(op->getUsers(), canLeave);
  }

  Value enter(TensorBuilder &b, Value x) const {
    if (moved.contains(x) || shapeOf(x).empty())
      return moved.lookupOrDefault(x);
    Shape shape = *newShapeOf(x);
    auto broadcast = x.getDefiningOp<BroadcastInDimOp>();
    if (!broadcast)
      return b.reshape(x, shape);
    if (DenseElementsAttr splat = splatOf(x))
      return b.broadcast(b.constant(splat), shape, {});
    Shape compact(from.size(), 1), varying = varyingSizes(broadcast);
    for (auto [axis, size] :
         llvm::zip_equal(broadcast.getBroadcastDimensions(), shapeOf(broadcast.getOperand())))
      compact[axis] = size;
    Regrouping regrouping = regroupingOf(x);
    Tensor small = b.broadcast(broadcast.getOperand(), compact, broadcast.getBroadcastDimensions());
    small =
        b.reshape(small, regrouping.sizes([&](const Factor &f) { return varies(broadcast, f); }));
    small =
        expand(small, regrouping.sizes([&](const Factor &f) { return varying[f.toAxis] != 1; }));
    return expand(b.reshape(small, varying), shape);
  }

  Value move(TensorBuilder &b, Operation *op) const {
    Shape shape = *newShapeOf(op->getResult(0));
    if (isa<ReshapeOp>(op))
      return b.reshape(op->getOperand(0), shape);
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) { return enter(b, x); });
    if (auto concatenate = dyn_cast<ConcatenateOp>(op))
      return b.concatenate(operands, *counterpartOf(int64_t(concatenate.getDimension())));
    if (auto slice = dyn_cast<SliceOp>(op)) {
      Shape starts(shape.size(), 0), steps(shape.size(), 1);
      for (int64_t axis : llvm::seq<int64_t>(std::ssize(from)))
        if (std::optional<int64_t> other = counterpartOf(axis))
          std::tie(starts[*other], steps[*other]) =
              std::pair(slice.getStartIndices()[axis], slice.getStrides()[axis]);
      return b.slice(operands.front(), starts, shape, steps);
    }
    Operation *copy = b.builder.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(
        RankedTensorType::get(shape, getElementTypeOrSelf(op->getResult(0))));
    return copy->getResult(0);
  }

  /// Lets a reshape or a reduction outside read the moved tensor.
  void redirect(Operation *user) const {
    Value old = user->getOperand(0);
    auto reduce = dyn_cast<ReduceOp>(user);
    if (!reduce)
      return user->setOperand(0, moved.lookup(old));
    OpBuilder builder(user);
    TensorBuilder b(builder, user->getLoc());
    Regrouping regrouping = regroupingOf(old);
    Shape first = whollyReduced(regrouping, reduce.getDimensions()), rest, second;
    for (const Factor &factor : regrouping.factors) {
      if (llvm::is_contained(first, factor.toAxis))
        continue;
      if (llvm::is_contained(reduce.getDimensions(), factor.fromAxis))
        second.push_back(std::ssize(rest));
      rest.push_back(factor.size);
    }
    Value x = b.reshape(reduceLike(b, reduce, moved.lookup(old), first), rest);
    reduce.getResult(0).replaceAllUsesWith(
        b.reshape(reduceLike(b, reduce, x, second), shapeOf(reduce.getResult(0))));
    reduce.erase();
  }

  ArrayRef<Operation *> ops;
  DenseSet<Operation *> members;
  ArrayRef<int64_t> from, to;
  std::optional<Regrouping> exit;
  IRMapping moved;
};

bool dissolveOnce(ModuleOp module) {
  llvm::EquivalenceClasses<Operation *> classes;
  SmallVector<Operation *> candidates;
  module.walk([&](Operation *op) {
    if (!isMember(op) || shapeOf(op->getResult(0)).empty())
      return;
    candidates.push_back(op);
    classes.insert(op);
    for (Value operand : op->getOperands())
      if (!isa<ReshapeOp>(op) && classes.contains(operand.getDefiningOp()))
        classes.unionSets(operand.getDefiningOp(), op);
  });
  llvm::MapVector<Operation *, SmallVector<Operation *>> islands;
  for (Operation *op : llvm::reverse(candidates))
    islands[classes.getLeaderValue(op)].push_back(op);

  // From the back, so that an island knows the shape in which its result is needed.
  bool changed = false;
  for (auto &[leader, ops] : islands) {
    std::ranges::reverse(ops);
    changed |= Island(ops).dissolve();
  }
  return changed;
}

} // namespace

LogicalResult dissolveReshapes(ModuleOp module) {
  for (int round = 0; round < maxRounds && dissolveOnce(module); ++round)
    if (failed(graph::simplify(module)))
      return failure();
  return success();
}

} // namespace faltung::ttnn
