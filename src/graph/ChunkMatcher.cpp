#include "graph/ChunkMatcher.h"

#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/IR/OperationSupport.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

bool canConcatenate(const ChunkGroup &group) {
  RankedTensorType first = tensorTypeOf(group.parts.front());
  return llvm::all_of(group.parts, [&](Value part) {
    RankedTensorType type = tensorTypeOf(part);
    return type.hasStaticShape() && type.getNumElements() > 0 &&
           type.getElementType() == first.getElementType() &&
           equalApartFrom(type.getShape(), first.getShape(), group.axis);
  });
}

bool isOneSplat(const ChunkGroup &group) {
  auto valueOf = [](Value part) {
    DenseElementsAttr splat = splatOf(part);
    return splat ? splat.getSplatValue<Attribute>() : Attribute();
  };
  return valueOf(group.parts.front()) && llvm::all_equal(llvm::map_range(group.parts, valueOf));
}

SmallVector<Range> wholeParts(const ChunkGroup &group) {
  return llvm::map_to_vector(group.parts,
                             [&](Value part) { return Range{0, shapeOf(part)[group.axis]}; });
}

/// Whether a position matters to the op only by where it puts the window on the operand.
bool slidesWindow(Operation *op) { return isa<SliceOp, PadOp, ConvolutionOp, ReduceWindowOp>(op); }

/// The op's properties without those that are the padding of its passages' windows.
NamedAttrList propertiesButPadding(Operation *op) {
  NamedAttrList properties(cast<DictionaryAttr>(op->getPropertiesAsAttribute()));
  for (StringRef name :
       {"start_indices", "limit_indices", "edge_padding_low", "edge_padding_high", "padding"})
    properties.erase(name);
  return properties;
}

std::optional<int64_t> paddingBefore(Operation *op, int64_t dimension) {
  Passages passages = findPassages(op, {dimension});
  if (passages.empty() || !passages.front().operands.front())
    return std::nullopt;
  return passages.front().operands.front()->window.padLow;
}

/// Whether two ops do the same, but for their operands' sizes and their padding along `axis`.
bool areAlike(Operation *left, Operation *right, int64_t axis) {
  if (!right || left->getName() != right->getName() || right->getNumResults() != 1 ||
      left->getNumOperands() != right->getNumOperands() || !hasStaticShapes(right))
    return false;
  auto isPaddedAlike = [&](int64_t dimension) {
    return dimension == axis || paddingBefore(left, dimension) == paddingBefore(right, dimension);
  };
  bool haveSameProperties =
      slidesWindow(left)
          ? propertiesButPadding(left) == propertiesButPadding(right) &&
                llvm::all_of(llvm::seq(std::ssize(shapeOf(left->getResult(0)))), isPaddedAlike)
          : left->getPropertiesAsAttribute() == right->getPropertiesAsAttribute();
  return haveSameProperties &&
         llvm::all_of(llvm::zip(left->getRegions(), right->getRegions()), [](auto regions) {
           return OperationEquivalence::isRegionEquivalentTo(
               &std::get<0>(regions), &std::get<1>(regions), OperationEquivalence::IgnoreLocations);
         });
}

/// Whether one op can have both reaches, at different positions.
bool slideAlike(const std::optional<Reach> &left, const std::optional<Reach> &right) {
  if (!left || !right)
    return !left && !right;
  WindowAxis repadded = left->window;
  repadded.padLow = right->window.padLow;
  repadded.padHigh = right->window.padHigh;
  return left->axis == right->axis && left->axis.runs == 1 && left->sharers == 1 &&
         repadded == right->window;
}

/// The passage of each op that goes the same way as the first op's, or nothing if one has none.
SmallVector<Passage> findPassagesLike(const Passage &way, ArrayRef<Operation *> ops) {
  SmallVector<Passage> found;
  for (Operation *op : ops) {
    Passages passages = findPassages(op, way.axis);
    auto *alike = llvm::find_if(passages, [&](const Passage &passage) {
      return (passage.isSeparable || slidesWindow(op)) &&
             llvm::equal(passage.operands, way.operands, slideAlike);
    });
    if (alike == passages.end())
      return {};
    found.push_back(*alike);
  }
  return found;
}

Range shifted(Range range, int64_t by) { return {range.begin + by, range.end + by}; }

/// Drops positions from both ends until `holds` for them.
Range trimmed(Range range, function_ref<bool(Range)> holds) {
  while (range.size() > 0 && !holds({range.begin, range.begin + 1}))
    ++range.begin;
  while (range.size() > 0 && !holds({range.end - 1, range.end}))
    --range.end;
  return range;
}

Value buildMerged(OpBuilder &builder, ChunkGroup &group) {
  if (group.merged)
    return group.merged;
  Value first = group.parts.front();
  RankedTensorType type = tensorTypeOf(first).clone(group.mergedShape());
  TensorBuilder b(builder, first.getLoc());
  if (group.kind == ChunkGroup::Kind::Splat)
    return group.merged = b.constant(splatOf(first).resizeSplat(type));

  Range all{0, type.getDimSize(group.axis)};
  SmallVector<Value> pieces(first.getDefiningOp()->getOperands());
  for (auto [piece, chunked, reach] :
       llvm::zip_equal(pieces, group.operands, group.passage.operands)) {
    if (chunked)
      piece = buildMerged(builder, *chunked);
    if (reach)
      piece = sliceRange(b, piece, reach->axis, reach->of(all));
  }
  return group.merged = group.passage.build(b, all, pieces).front();
}

} // namespace

Shape ChunkGroup::mergedShape() const {
  Shape shape(shapeOf(parts.front()));
  for (auto [part, offset] : llvm::zip_equal(parts, offsets))
    shape[axis] = std::max(shape[axis], offset + shapeOf(part)[axis]);
  return shape;
}

ChunkMatcher::ChunkMatcher(ValueRange chunks, int64_t axis, Bounds bounds) : bounds(bounds) {
  if (!llvm::all_of(chunks, [](Value chunk) { return tensorTypeOf(chunk).hasStaticShape(); }))
    return;
  Shape offsets{0};
  for (Value chunk : chunks.drop_back())
    offsets.push_back(offsets.back() + shapeOf(chunk)[axis]);
  if (ChunkGroup *group = match(chunks, offsets, axis);
      group && group->agreeing == wholeParts(*group))
    root = group;
}

SetVector<ChunkGroup *> ChunkMatcher::usedGroups() const {
  SetVector<ChunkGroup *> used;
  used.insert(root);
  for (size_t i = 0; i < used.size(); ++i)
    for (ChunkGroup *operand : used[i]->operands)
      if (operand)
        used.insert(operand);
  return used;
}

Value ChunkMatcher::build(OpBuilder &builder) { return buildMerged(builder, *root); }

ChunkGroup *ChunkMatcher::match(ValueRange parts, ArrayRef<int64_t> offsets, int64_t axis) {
  SmallVector<ChunkGroup *, 1> known = groupsByFirstPart.lookup(parts.front());
  auto *found = llvm::find_if(known, [&](ChunkGroup *group) {
    return group->axis == axis && llvm::equal(group->parts, parts) &&
           offsets.equals(group->offsets);
  });
  ChunkGroup *group = found == known.end() ? nullptr : *found;
  if (!group && groups.size() < bounds.mostGroups) {
    group =
        &groups.emplace_back(ChunkGroup{.parts = parts, .offsets = Shape(offsets), .axis = axis});
    groupsByFirstPart[parts.front()].push_back(group);
    group->kind = classify(*group);
  }
  return group && group->kind != ChunkGroup::Kind::Unmergeable ? group : nullptr;
}

ChunkGroup::Kind ChunkMatcher::classify(ChunkGroup &group) {
  if (!canConcatenate(group))
    return ChunkGroup::Kind::Unmergeable;
  if (isOneSplat(group)) {
    group.agreeing = wholeParts(group);
    return ChunkGroup::Kind::Splat;
  }
  auto ops = llvm::map_to_vector(group.parts, [](Value part) { return part.getDefiningOp(); });
  if (!ops.front() ||
      !llvm::all_of(ops, [&](Operation *op) { return areAlike(ops.front(), op, group.axis); }))
    return ChunkGroup::Kind::Unmergeable;

  for (const Passage &way : findPassages(ops.front(), {group.axis})) {
    SmallVector<Passage> passages = findPassagesLike(way, ops);
    if (passages.empty())
      continue;
    group.passage = way;
    group.passage.isSeparable = llvm::all_of(passages, std::mem_fn(&Passage::isSeparable));
    group.operands.assign(way.operands.size(), nullptr);
    group.agreeing = wholeParts(group);
    if (llvm::all_of(llvm::seq<unsigned>(way.operands.size()),
                     [&](unsigned index) { return matchOperand(group, passages, index); }))
      return ChunkGroup::Kind::Op;
  }
  return ChunkGroup::Kind::Unmergeable;
}

bool ChunkMatcher::matchOperand(ChunkGroup &group, ArrayRef<Passage> passages, unsigned index) {
  auto parts = llvm::map_to_vector(
      passages, [&](const Passage &passage) { return passage.op->getOperand(index); });
  std::optional<Reach> &merged = group.passage.operands[index];
  if (!merged)
    return llvm::all_equal(parts);

  // A part's first window lies where the merged op has the window of that position.
  const WindowAxis &window = merged->window;
  Shape offsets;
  for (auto [passage, offset] : llvm::zip_equal(passages, group.offsets)) {
    int64_t start = offset * window.stride - window.padLow + passage.operands[index]->window.padLow;
    if (start < 0 || start % window.inputDilation != 0)
      return false;
    offsets.push_back(start / window.inputDilation);
  }

  bool isShared = llvm::all_equal(parts) && llvm::all_equal(offsets);
  bool cutsChunks = isShared && isa<SliceOp>(group.passage.op);
  if (!group.passage.isSeparable && !cutsChunks && !bounds.mayReach)
    return false;
  ChunkGroup *&operand = group.operands[index];
  if (!isShared) {
    operand = match(parts, offsets, merged->axis.dimension);
    if (!operand)
      return false;
    merged->length = operand->mergedShape()[operand->axis];
  }

  for (size_t i = 0; i < parts.size(); ++i) {
    group.agreeing[i] = trimmed(group.agreeing[i], [&](Range position) {
      Range read = passages[i].operands[index]->of(position);
      return shifted(read, offsets[i]) == merged->of(shifted(position, group.offsets[i])) &&
             (isShared ||
              (operand->agreeing[i].begin <= read.begin && read.end <= operand->agreeing[i].end));
    });
    if (group.agreeing[i].size() == 0)
      return false;
  }
  return true;
}

} // namespace faltung::graph
