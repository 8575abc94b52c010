#include "graph/MergeChunks.h"

#include "graph/axes/Passage.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/IR/OperationSupport.h"

#include <deque>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

/// Bounds the recursion, and the time that one concatenation can take.
constexpr size_t mostGroups = 512;
/// No tensor of so few elements is the reason for chunks.
constexpr int64_t fewElements = int64_t{1} << 19;

/// Values, one of each chunk, whose concatenation along `axis` is wanted.
struct Group {
  enum class Kind : uint8_t { Unmergeable, Splat, Slices, Op };

  SmallVector<Value> parts;
  int64_t axis;
  Kind kind = Kind::Unmergeable;
  /// For an op, how the axis passes the first chunk's, and the group of each operand, or null if
  /// the chunks share that operand.
  Passage passage;
  SmallVector<Group *> operands;
  Value merged;

  Shape mergedShape() const {
    Shape shape(shapeOf(parts.front()));
    for (Value part : llvm::drop_begin(parts))
      shape[axis] += shapeOf(part)[axis];
    return shape;
  }

  int64_t elements() const { return productOf(mergedShape()); }

  template <typename... Ops>
  bool is() const {
    return isa<Ops...>(parts.front().getDefiningOp());
  }
};

bool equalApartFrom(ArrayRef<int64_t> left, ArrayRef<int64_t> right, int64_t axis) {
  return left.size() == right.size() && left.take_front(axis) == right.take_front(axis) &&
         left.drop_front(axis + 1) == right.drop_front(axis + 1);
}

bool canConcatenate(const Group &group) {
  RankedTensorType first = tensorTypeOf(group.parts.front());
  return llvm::all_of(group.parts, [&](Value part) {
    RankedTensorType type = tensorTypeOf(part);
    return type.hasStaticShape() && type.getNumElements() > 0 &&
           type.getElementType() == first.getElementType() &&
           equalApartFrom(type.getShape(), first.getShape(), group.axis);
  });
}

bool isOneSplat(const Group &group) {
  auto valueOf = [](Value part) {
    DenseElementsAttr splat = splatOf(part);
    return splat ? splat.getSplatValue<Attribute>() : Attribute();
  };
  return valueOf(group.parts.front()) && llvm::all_equal(llvm::map_range(group.parts, valueOf));
}

/// Whether two ops do the same, to operands that may differ in their size along `axis`.
bool areAlike(Operation *left, Operation *right, int64_t axis) {
  if (!right || left->getName() != right->getName() || right->getNumResults() != 1 ||
      left->getNumOperands() != right->getNumOperands() || !hasStaticShapes(right))
    return false;
  if (auto slice = dyn_cast<SliceOp>(left)) {
    auto other = cast<SliceOp>(right);
    return slice.getStrides() == other.getStrides() &&
           equalApartFrom(slice.getStartIndices(), other.getStartIndices(), axis);
  }
  return left->getPropertiesAsAttribute() == right->getPropertiesAsAttribute() &&
         llvm::all_of(llvm::zip(left->getRegions(), right->getRegions()), [](auto regions) {
           return OperationEquivalence::isRegionEquivalentTo(
               &std::get<0>(regions), &std::get<1>(regions), OperationEquivalence::IgnoreLocations);
         });
}

bool areAdjacentSlices(ArrayRef<Operation *> ops, int64_t axis) {
  return isa<SliceOp>(ops.front()) &&
         llvm::all_of(llvm::zip(ops, ops.drop_front()), [&](auto pair) {
           auto slice = cast<SliceOp>(std::get<0>(pair)), next = cast<SliceOp>(std::get<1>(pair));
           int64_t length = shapeOf(slice)[axis] * slice.getStrides()[axis];
           return slice.getOperand() == next.getOperand() &&
                  slice.getStartIndices()[axis] + length == next.getStartIndices()[axis];
         });
}

/// Whether joining the operands of `op`, along the dimensions that `way` names, joins its results.
bool joinsBy(Operation *op, const Passage &way) {
  auto isSameDimension = [](const std::optional<Reach> &own, const std::optional<Reach> &other) {
    return own && other ? own->axis == other->axis && own->axis.runs == 1 : !own && !other;
  };
  return llvm::any_of(findPassages(op, way.axis), [&](const Passage &passage) {
    return passage.isSeparable && llvm::equal(passage.operands, way.operands, isSameDimension);
  });
}

/// Finds out whether some operands of a concatenation can be computed as one, and computes them so.
class Merger {
public:
  Merger(ValueRange chunks, int64_t axis) : root(match(chunks, axis)) {}

  bool isPossible() const { return root != nullptr; }

  /// Whether the chunks' own computations would be left unused.
  bool repeatsNoWork(ConcatenateOp concatenation) const {
    SetVector<Operation *> replaced;
    for (Group *group : usedGroups())
      // A broadcast of what the chunks share costs nothing.
      if (llvm::any_of(group->operands, [](Group *operand) { return operand != nullptr; }))
        for (Value part : group->parts)
          replaced.insert(part.getDefiningOp());
    return llvm::all_of(replaced, [&](Operation *op) {
      return llvm::all_of(op->getUsers(), [&](Operation *user) {
        return user == concatenation || replaced.contains(user);
      });
    });
  }

  /// Whether a product would be larger than all that the chunks take and give. Fusion cannot keep
  /// it out of memory, so such chunks do save some.
  bool inflatesMemory() const {
    SetVector<Group *> used = usedGroups();
    int64_t bound = std::max(fewElements, root->elements());
    for (Group *group : used)
      if (group->kind == Group::Kind::Slices)
        bound = std::max(bound, group->elements());
    auto isLarge = [&](Group *group) { return group && group->elements() > bound; };
    // These are the scores of an attention, which `slabAttention` cuts again, and better.
    bool reducesLarge = llvm::any_of(used, [&](Group *group) {
      return group->is<ReduceOp>() && llvm::any_of(group->operands, isLarge);
    });
    return llvm::any_of(llvm::make_filter_range(used, isLarge), [&](Group *group) {
      return group->is<ConvolutionOp, DotOp>() || (group->is<DotGeneralOp>() && !reducesLarge);
    });
  }

  Value build(OpBuilder &builder) { return build(builder, *root); }

private:
  SetVector<Group *> usedGroups() const {
    SetVector<Group *> used;
    used.insert(root);
    for (size_t i = 0; i < used.size(); ++i)
      for (Group *operand : used[i]->operands)
        if (operand)
          used.insert(operand);
    return used;
  }

  /// Null if the parts cannot be merged.
  Group *match(ValueRange parts, int64_t axis) {
    SmallVector<Group *, 1> known = groupsByFirstPart.lookup(parts.front());
    auto *found = llvm::find_if(known, [&](Group *group) {
      return group->axis == axis && llvm::equal(group->parts, parts);
    });
    Group *group = found == known.end() ? nullptr : *found;
    if (!group && groups.size() < mostGroups) {
      group = &groups.emplace_back(Group{.parts = parts, .axis = axis});
      groupsByFirstPart[parts.front()].push_back(group);
      group->kind = classify(*group);
    }
    return group && group->kind != Group::Kind::Unmergeable ? group : nullptr;
  }

  Group::Kind classify(Group &group) {
    if (!canConcatenate(group))
      return Group::Kind::Unmergeable;
    if (isOneSplat(group))
      return Group::Kind::Splat;
    auto ops = llvm::map_to_vector(group.parts, [](Value part) { return part.getDefiningOp(); });
    if (!ops.front() ||
        !llvm::all_of(ops, [&](Operation *op) { return areAlike(ops.front(), op, group.axis); }))
      return Group::Kind::Unmergeable;
    if (areAdjacentSlices(ops, group.axis))
      return Group::Kind::Slices;
    for (const Passage &way : findPassages(ops.front(), {group.axis}))
      if (llvm::all_of(ops, [&](Operation *op) { return joinsBy(op, way); }) &&
          matchOperands(group, ops, way))
        return Group::Kind::Op;
    return Group::Kind::Unmergeable;
  }

  bool matchOperands(Group &group, ArrayRef<Operation *> ops, const Passage &way) {
    group.passage = way;
    group.operands.clear();
    for (size_t i = 0; i < way.operands.size(); ++i) {
      auto parts = llvm::map_to_vector(ops, [&](Operation *op) { return op->getOperand(i); });
      const std::optional<Reach> &reach = way.operands[i];
      group.operands.push_back(reach ? match(parts, reach->axis.dimension) : nullptr);
      if (reach ? !group.operands.back() : !llvm::all_equal(parts))
        return false;
    }
    return true;
  }

  static Value build(OpBuilder &builder, Group &group) {
    if (group.merged)
      return group.merged;
    Value first = group.parts.front();
    RankedTensorType type = tensorTypeOf(first).clone(group.mergedShape());
    TensorBuilder tensors(builder, first.getLoc());
    if (group.kind == Group::Kind::Splat)
      return group.merged = tensors.constant(splatOf(first).resizeSplat(type));
    if (group.kind == Group::Kind::Slices) {
      auto slice = first.getDefiningOp<SliceOp>();
      return group.merged = tensors.slice(slice.getOperand(), slice.getStartIndices(),
                                          type.getShape(), slice.getStrides());
    }

    SmallVector<Value> operands(first.getDefiningOp()->getOperands());
    for (auto [operand, chunked] : llvm::zip(operands, group.operands))
      if (chunked)
        operand = build(builder, *chunked);
    Range all{0, type.getDimSize(group.axis)};
    return group.merged = group.passage.build(tensors, all, operands).front();
  }

  std::deque<Group> groups;
  DenseMap<Value, SmallVector<Group *, 1>> groupsByFirstPart;
  Group *root;
};

void mergeOperands(ConcatenateOp concatenation) {
  OpBuilder builder(concatenation);
  OperandRange chunks = concatenation.getInputs();
  auto axis = static_cast<int64_t>(concatenation.getDimension());
  SmallVector<Value> operands;
  for (size_t start = 0, end = 0; start < chunks.size(); start = end) {
    end = start + 1;
    while (end < chunks.size() && Merger(chunks.slice(end - 1, 2), axis).isPossible())
      ++end;
    OperandRange run = chunks.slice(start, end - start);
    if (run.size() > 1) {
      if (Merger merger(run, axis);
          merger.isPossible() && merger.repeatsNoWork(concatenation) && !merger.inflatesMemory()) {
        operands.push_back(merger.build(builder));
        continue;
      }
    }
    llvm::append_range(operands, run);
  }
  if (operands.size() == chunks.size())
    return;
  concatenation->setOperands(operands);
  if (operands.size() == 1 && operands.front().getType() == concatenation.getType())
    concatenation.replaceAllUsesWith(operands.front());
}

} // namespace

LogicalResult mergeChunks(ModuleOp module) {
  module.walk(mergeOperands);
  return success();
}

} // namespace faltung::graph
