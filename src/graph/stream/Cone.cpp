#include "graph/stream/Cone.h"

#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

using Kind = Cone::Kind;

/// Chains of ops on weights can be of any length.
constexpr int64_t deepestTrace = 256;
/// The largest batch that is looked for where it is folded into the axis.
constexpr int64_t mostRuns = 64;

class Tracer {
public:
  Tracer(const Stages &stages, const Stage &stage, bool isOpen)
      : stages(stages), stage(stage), isOpen(isOpen) {}

  std::optional<Cone> run(Axis axis, bool isTotal) {
    Cone::Node root{.value = stage.op->getResult(0), .axis = axis};
    root.length = axis.lengthIn(isTotal ? stage.op->getOperand(0) : root.value);
    if (isTotal) {
      root.kind = Kind::Total;
      root.parts = {{0, {.axis = axis, .length = root.length, .isEndless = true}}};
    } else {
      explain(root, 1);
    }
    if (root.kind == Kind::Leaf)
      return std::nullopt;
    add(std::move(root), 1, 0);
    return hasCore && !overflows ? std::optional(std::move(cone)) : std::nullopt;
  }

private:
  /// Wherever a row of the value counts for the root, so do `together` rows around it.
  size_t trace(Value value, Axis axis, Rate rate, int64_t together, int64_t depth) {
    std::tuple key(value.getAsOpaquePointer(), axis.dimension, axis.runs, rate, together);
    if (auto found = traced.find(key); found != traced.end())
      return found->second;
    Cone::Node node{.value = value, .axis = axis, .length = axis.lengthIn(value), .rate = rate};
    if (stages.isInlined(value) && depth < deepestTrace)
      explain(node, together);
    if (stages.isInlined(value) && node.kind == Kind::Leaf)
      cone.wholes.insert(value);
    return traced[key] = add(std::move(node), together, depth);
  }

  size_t add(Cone::Node node, int64_t together, int64_t depth) {
    if (node.kind != Kind::Leaf) {
      Operation *op = node.value.getDefiningOp();
      for (Cone::Part &part : node.parts) {
        const WindowAxis &window = part.reach.window;
        std::optional<Rate> rate = node.rate.times({window.stride, window.inputDilation});
        overflows |= !rate;
        bool isDense = node.kind == Kind::Piece && !node.pads(part) && window.inputDilation == 1;
        part.node =
            trace(op->getOperand(part.operand), part.reach.axis, rate.value_or(Rate()),
                  isDense ? std::min(together - 1 + window.span(), node.length) : 1, depth + 1);
      }
      if (node.kind != Kind::Margins)
        addWholes(node, op);
      if (op == stage.core)
        std::tie(hasCore, cone.core) = std::pair(true, cone.nodes.size());
    }
    cone.nodes.push_back(std::move(node));
    return cone.nodes.size() - 1;
  }

  void addWholes(const Cone::Node &node, Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (llvm::none_of(node.parts, [&](const Cone::Part &p) {
            return p.operand == operand.getOperandNumber();
          }))
        cone.wholes.insert(operand.get());
  }

  /// Leaves the node a leaf if the axis does not pass its op.
  void explain(Cone::Node &node, int64_t together) {
    Operation *op = node.value.getDefiningOp();
    Passages passages = findPassages(op, node.axis);
    if (std::optional<Pattern> pattern =
            isOpen && !splatOf(node.value) ? findPattern(node.value, node.axis) : std::nullopt) {
      node.kind = Kind::Repeating;
      node.pattern = *pattern;
      cone.tail = std::max(cone.tail, divideUp(pattern->tail * node.rate.per, node.rate.rows));
      return;
    }
    if (passages.empty() || !canStream(passages.front()))
      return;
    node.passage = passages.front();
    node.kind = Kind::Piece;
    for (auto [operand, reach] : llvm::enumerate(node.passage.operands)) {
      if (reach) {
        reach->isEndless = true;
        // Simplifying has ended a slice at its last element, but a longer input would have more.
        if (isa<SliceOp>(op) && -reach->window.padHigh < reach->window.stride)
          reach->window.padHigh = 0;
        node.parts.push_back({static_cast<unsigned>(operand), *reach});
      }
    }
    if (std::optional<Reach> reach = findLookupReach(node.passage)) {
      node.kind = Kind::Lookup;
      node.parts.insert(node.parts.begin(), {0, *reach});
    } else if (isa<IotaOp>(op) && !node.passage.isSeparable) {
      node.kind = Kind::Positions;
    } else if (auto joined = dyn_cast<ConcatenateOp>(op); joined && !node.passage.isSeparable) {
      explainJoin(node, joined, together);
    }
  }

  bool canStream(const Passage &passage) const {
    Operation *op = passage.op;
    // Padding and a loop's first state need constants, which no number gives for such a type.
    auto isQuantized = [](Type type) { return isTensorOf(type, ElementKind::Quantized); };
    if (llvm::any_of(op->getOperandTypes(), isQuantized) ||
        llvm::any_of(op->getResultTypes(), isQuantized))
      return false;
    if (isa<ConstantOp>(op))
      return passage.isSeparable;
    // A filter that is cut could not be prepared.
    bool isProduct = isa<ConvolutionOp, DotGeneralOp, DotOp>(op);
    for (auto [operand, reach] : llvm::zip_equal(op->getOperands(), passage.operands))
      if (reach && (reach->isMirrored || reach->sharers > 1 || reach->length == 0 ||
                    (isProduct && stages.isWeight(operand))))
        return false;
    return readsOf(op).size() == SetVector<Value>(llvm::from_range, op->getOperands()).size() &&
           !(isa<ConvolutionOp>(op) && passage.operands[1]);
  }

  /// A margin reads further inside than its own place. Mostly the window that reads the margin
  /// does so too, and then no row is needed sooner or longer.
  static void explainJoin(Cone::Node &node, ConcatenateOp op, int64_t together) {
    std::optional<Margins> margins = findMargins(op);
    node.kind = margins ? Kind::Margins : Kind::Joined;
    if (!margins)
      return;
    auto excess = [&](const Margin &margin) {
      return margin.size == 0 ? 0 : std::max<int64_t>(margin.size + margin.reach() - together, 0);
    };
    Cone::Part part = node.parts[margins->operand];
    int64_t ahead = excess(margins->low), behind = excess(margins->high);
    part.reach.window = {.size = behind + 1 + ahead,
                         .padLow = margins->low.size + behind,
                         .padHigh = margins->high.size + ahead};
    node.parts = {part};
    node.margins = *margins;
  }

  const Stages &stages;
  const Stage &stage;
  bool isOpen;
  Cone cone;
  std::map<std::tuple<void *, int64_t, int64_t, Rate, int64_t>, size_t> traced;
  bool hasCore = false;
  bool overflows = false;
};

/// The least length of an operand for which the result has `count` rows.
int64_t leastLengthFor(const WindowAxis &window, int64_t count) {
  int64_t lastTap = (count - 1) * window.stride + window.span() - 1;
  return llvm::divideCeilSigned(lastTap - window.padLow - window.padHigh, window.inputDilation) + 1;
}

} // namespace

std::optional<Rate> Rate::times(Rate other) const {
  if (!llvm::isUInt<31>(other.rows) || !llvm::isUInt<31>(other.per))
    return std::nullopt;
  int64_t common = std::gcd(rows * other.rows, per * other.per);
  Rate product{rows * other.rows / common, per * other.per / common};
  return llvm::isUInt<28>(product.rows) && llvm::isUInt<28>(product.per) ? std::optional(product)
                                                                         : std::nullopt;
}

SmallVector<Range, 32> Cone::demand(Range rows, bool isOpen) const {
  SmallVector<Range, 32> hulls(nodes.size(), {unbounded, -unbounded});
  hulls.back() = {rows.begin, rows.end + tail};
  for (size_t index = nodes.size(); index-- > 0;) {
    for (const Part &part : nodes[index].parts) {
      Range range = part.reach.of(hulls[index]), &hull = hulls[part.node];
      if (isOpen && nodes[index].kind == Kind::Piece)
        range.end = std::max(range.end, leastLengthFor(part.reach.window, hulls[index].end));
      hull = {std::min(hull.begin, range.begin), std::max(hull.end, range.end)};
    }
  }
  return hulls;
}

std::optional<StringRef> combinerOf(Operation *op) {
  if (!isa<ReduceOp>(op) || op->getNumResults() != 1)
    return std::nullopt;
  Block &body = op->getRegion(0).front();
  Operation *combiner = &body.front();
  DenseElementsAttr init = splatOf(op->getOperand(1));
  if (!init || !llvm::hasNItems(body, 2) || combiner->getNumOperands() != 2 ||
      !std::ranges::is_permutation(llvm::to_vector(combiner->getOperands()),
                                   SmallVector<Value>(body.getArguments())) ||
      body.back().getOperand(0).getDefiningOp() != combiner ||
      init.getElementType() != tensorTypeOf(op->getResult(0)).getElementType() ||
      init.getElementType() != tensorTypeOf(op->getOperand(0)).getElementType())
    return std::nullopt;
  // Each slab starts from the init again, so that must change nothing.
  StringRef name = combiner->getName().stripDialect();
  if (llvm::is_contained<StringRef>({"maximum", "minimum", "and", "or"}, name) ||
      (name == "add" && (matchPattern(init, m_AnyZeroFloat()) || matchPattern(init, m_Zero()))))
    return name;
  return std::nullopt;
}

const Cone *Cones::find(size_t stage, Axis axis) { return find(stage, axis, /*isTotal=*/false); }

const Cone *Cones::find(size_t stage, Axis axis, bool isTotal) {
  auto [entry, isNew] = known.try_emplace({stage, axis.dimension, axis.runs, isTotal});
  std::optional<Cone> &cone = entry->second;
  // The results of the model's own loop or branch need not have an axis in common.
  if (isNew && succeeded(verifyCompatibleShapes(stages[stage].op->getResultTypes())))
    cone = Tracer(stages, stages[stage], isOpen).run(axis, isTotal);
  return cone ? &*cone : nullptr;
}

ArrayRef<const Cone *> Cones::all(size_t stage) {
  auto [entry, isNew] = lists.try_emplace(stage);
  SmallVector<const Cone *> &list = entry->second;
  Operation *op = stages[stage].op;
  if (!isNew || op->getNumResults() == 0 || !hasStaticShapes(op) || bytesOf(op->getResult(0)) == 0)
    return list;
  for (int64_t runs = 1; runs <= mostRuns; ++runs)
    for (auto [dimension, size] : llvm::enumerate(shapeOf(op->getResult(0))))
      // Only the first dimension is ever a batch with the axis folded in.
      if (size > runs && size % runs == 0 && (runs == 1 || dimension == 0))
        list.push_back(find(stage, {static_cast<int64_t>(dimension), runs}));
  if (combinerOf(op) && bytesOf(op->getOperand(0)) > 0)
    for (int64_t dimension : cast<ReduceOp>(op).getDimensions())
      if (shapeOf(op->getOperand(0))[dimension] > 1)
        list.push_back(find(stage, {dimension}, /*isTotal=*/true));
  llvm::erase(list, nullptr);
  return list;
}

} // namespace faltung::graph
