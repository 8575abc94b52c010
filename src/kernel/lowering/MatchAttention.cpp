// The match follows one element of the weights back through the graph, with its indices as
// expressions. So it depends on no order of axes.
#include "kernel/lowering/MatchAttention.h"

#include "graph/SlabAttention.h"
#include "kernel/indexing/IndexSpace.h"
#include "kernel/lowering/Lowering.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/UnaryOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

using Element = Attention::Element;
using Term = Attention::Term;
using Axes = SmallVector<int64_t>;

/// Bounds the search, and the size of the score's region.
constexpr int64_t mostTerms = 64;

/// One operand of a `dot_general`.
struct Factor {
  Factor(stablehlo::DotGeneralOp dot, bool isLeft) : tensor(dot->getOperand(isLeft ? 0 : 1)) {
    stablehlo::DotDimensionNumbersAttr axes = dot.getDotDimensionNumbers();
    batch = Axes(isLeft ? axes.getLhsBatchingDimensions() : axes.getRhsBatchingDimensions());
    summed = Axes(isLeft ? axes.getLhsContractingDimensions() : axes.getRhsContractingDimensions());
    for (int64_t axis : llvm::seq(std::ssize(shapeOf(tensor))))
      if (!llvm::is_contained(batch, axis) && !llvm::is_contained(summed, axis))
        free.push_back(axis);
  }

  Axes sizesOf(ArrayRef<int64_t> axes) const {
    return llvm::map_to_vector(axes, [&](int64_t axis) { return shapeOf(tensor)[axis]; });
  }

  Element at(ArrayRef<AffineExpr> inBatch, ArrayRef<AffineExpr> inFree,
             ArrayRef<AffineExpr> inSummed) const {
    Element element{tensor, SmallVector<AffineExpr>(shapeOf(tensor).size())};
    for (auto [axis, index] :
         llvm::zip_equal(llvm::concat<const int64_t>(batch, free, summed),
                         llvm::concat<const AffineExpr>(inBatch, inFree, inSummed)))
      element.indices[axis] = index;
    return element;
  }

  Value tensor;
  Axes batch, summed, free;
};

bool dependsOn(const Element &element, Attention::Dimension dimension) {
  return llvm::any_of(element.indices,
                      [&](AffineExpr index) { return index.isFunctionOfDim(dimension); });
}

/// Whether products of this type are summed in f32.
bool isSummedInF32(Value tensor) { return computedType(getElementTypeOrSelf(tensor)).isF32(); }

class Matcher {
public:
  Matcher(stablehlo::DotGeneralOp last, bool areWeightsLeft)
      : last(last), weights(last, areWeightsLeft), values(last, !areWeightsLeft),
        found{.groups = productOf(weights.sizesOf(weights.batch)),
              .queries = productOf(weights.sizesOf(weights.free)),
              .keys = productOf(weights.sizesOf(weights.summed)),
              .valueFeatures = productOf(values.sizesOf(values.free)),
              .isTransposed = !areWeightsLeft},
        space(last.getContext(), {found.groups, found.queries, found.keys}) {
    space.addDimension(Interval::unknown());
  }

  std::optional<Attention> match(const Policy::Lowering &policy) {
    if (std::min(found.queries, found.keys) < policy.minOnePassAttention)
      return std::nullopt;
    found.value = elementOf(values, Attention::Feature);
    std::optional<Element> score = matchSoftmax(elementOf(weights, Attention::Query));
    if (!score)
      return std::nullopt;
    found.score = expand(*score);
    if (!first || terms > mostTerms || !isReadOnlyHere(first) || readsScores(found.score))
      return std::nullopt;
    return found;
  }

private:
  SmallVector<AffineExpr> spread(Attention::Dimension dimension, ArrayRef<int64_t> sizes) {
    return simplified(space.delinearize(space.dimension(dimension), sizes));
  }

  SmallVector<AffineExpr> simplified(ArrayRef<AffineExpr> indices) {
    return llvm::map_to_vector(indices, [&](AffineExpr index) { return space.simplify(index); });
  }

  Element elementOf(const Factor &factor, Attention::Dimension free) {
    return factor.at(spread(Attention::Group, factor.sizesOf(factor.batch)),
                     spread(free, factor.sizesOf(factor.free)),
                     spread(Attention::Key, factor.sizesOf(factor.summed)));
  }

  /// The same element, in the tensor that computes it.
  Element skipViews(Element element) {
    Operation *op = element.tensor.getDefiningOp();
    if (!op || op->getBlock() != last->getBlock())
      return element;
    visited.insert(op);
    if (!isa<stablehlo::ReshapeOp, stablehlo::TransposeOp, stablehlo::BroadcastInDimOp>(op))
      return element;
    ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
    SmallVector<AffineExpr> indices(shape.size());
    if (auto transpose = dyn_cast<stablehlo::TransposeOp>(op)) {
      for (auto [axis, index] : llvm::zip_equal(transpose.getPermutation(), element.indices))
        indices[axis] = index;
    } else if (auto broadcast = dyn_cast<stablehlo::BroadcastInDimOp>(op)) {
      for (auto [index, size, axis] :
           llvm::zip_equal(indices, shape, broadcast.getBroadcastDimensions()))
        index = size == 1 ? space.constant(0) : element.indices[axis];
    } else {
      indices = space.delinearize(space.linearize(element.indices, shapeOf(element.tensor)), shape);
    }
    return skipViews({op->getOperand(0), simplified(indices)});
  }

  /// Of an elementwise op. Those of a select and a clamp may be scalars.
  Element operandOf(const Element &element, unsigned number) {
    Value operand = element.tensor.getDefiningOp()->getOperand(number);
    return skipViews({operand, SmallVector<AffineExpr>(
                                   ArrayRef(element.indices).take_front(shapeOf(operand).size()))});
  }

  template <typename Op>
  static bool is(const Element &element) {
    return isa_and_present<Op>(element.tensor.getDefiningOp());
  }

  static bool isNumber(Value tensor, double number) {
    auto splat = dyn_cast_or_null<FloatAttr>(getSplatValue(tensor));
    return splat && splat.getValueAsDouble() == number;
  }

  /// Whether `total` combines `term` over all keys.
  template <typename Combiner>
  bool reducesKeys(const Element &total, const Element &term, double identity) {
    auto reduce = total.tensor.getDefiningOp<stablehlo::ReduceOp>();
    if (!reduce || reduce->getNumResults() != 1 || reduce.getDimensions().size() != 1 ||
        dependsOn(total, Attention::Key) || !isNumber(reduce->getOperand(1), identity))
      return false;
    Block &body = reduce->getRegion(0).front();
    Operation *combiner = body.getTerminator()->getOperand(0).getDefiningOp();
    if (!isa_and_present<Combiner>(combiner) ||
        !std::ranges::is_permutation(SmallVector<Value>(combiner->getOperands()),
                                     SmallVector<Value>(body.getArguments())))
      return false;
    int64_t axis = reduce.getDimensions().front();
    Element input{reduce->getOperand(0), total.indices};
    input.indices.insert(input.indices.begin() + axis, space.dimension(Attention::Key));
    return shapeOf(input.tensor)[axis] == found.keys && skipViews(input) == term;
  }

  bool isLargest(Element largest, const Element &score) {
    if (is<stablehlo::MaxOp>(largest) && isNumber(operandOf(largest, 0).tensor, -INFINITY))
      largest = operandOf(largest, 1);
    return reducesKeys<stablehlo::MaxOp>(largest, score, -INFINITY);
  }

  /// Gives what the softmax is of.
  std::optional<Element> matchSoftmax(Element weight) {
    // Weights that are rounded to a half float for the product keep their precision instead.
    for (weight = skipViews(weight);
         is<stablehlo::ConvertOp>(weight) && isSummedInF32(weight.tensor);)
      weight = operandOf(weight, 0);
    std::optional<Element> isMasked;
    if (is<stablehlo::SelectOp>(weight) && isNumber(operandOf(weight, 1).tensor, 0)) {
      isMasked = operandOf(weight, 0);
      weight = operandOf(weight, 2);
    }
    if (!is<stablehlo::DivOp>(weight) || !getElementTypeOrSelf(weight.tensor).isF32())
      return std::nullopt;
    Element power = operandOf(weight, 0);
    if (!is<stablehlo::ExpOp>(power) ||
        !reducesKeys<stablehlo::AddOp>(operandOf(weight, 1), power, 0))
      return std::nullopt;
    Element difference = operandOf(power, 0);
    if (!is<stablehlo::SubtractOp>(difference))
      return std::nullopt;
    Element score = operandOf(difference, 0);
    if (!isLargest(operandOf(difference, 1), score))
      return std::nullopt;
    found.zeroesMaskedRows = isMasked.has_value();
    if (!isMasked)
      return score;
    auto compare = isMasked->tensor.getDefiningOp<stablehlo::CompareOp>();
    if (!compare || compare.getComparisonDirection() != stablehlo::ComparisonDirection::EQ ||
        !isLargest(operandOf(*isMasked, 0), score) ||
        !isNumber(operandOf(*isMasked, 1).tensor, -INFINITY))
      return std::nullopt;
    return score;
  }

  /// Whether the element is the product of a query and a key. All such must be the same.
  bool matchProduct(const Element &element) {
    auto dot = element.tensor.getDefiningOp<stablehlo::DotGeneralOp>();
    if (first)
      return element == product;
    if (!dot || llvm::any_of(dot->getOperands(), isEmpty) ||
        !llvm::all_of(dot->getOperands(), isSummedInF32) || !isSummedInF32(dot))
      return false;
    Factor left(dot, /*isLeft=*/true), right(dot, /*isLeft=*/false);
    ArrayRef<AffineExpr> indices = element.indices, batch = indices.take_front(left.batch.size());
    SmallVector<AffineExpr> summed = spread(Attention::Feature, left.sizesOf(left.summed));
    Element query = left.at(batch, indices.slice(batch.size(), left.free.size()), summed);
    Element key = right.at(batch, indices.take_back(right.free.size()), summed);
    if (dependsOn(query, Attention::Key))
      std::swap(query, key);
    if (dependsOn(query, Attention::Key) || !dependsOn(query, Attention::Query) ||
        dependsOn(key, Attention::Query) || !dependsOn(key, Attention::Key))
      return false;
    first = dot;
    product = element;
    found.features = productOf(left.sizesOf(left.summed));
    found.query = query;
    found.key = key;
    return true;
  }

  /// Only what leads to the product is taken apart.
  Term expand(const Element &element) {
    Term term{.element = element, .isProduct = matchProduct(element)};
    Operation *op = element.tensor.getDefiningOp();
    if (term.isProduct || !visited.contains(op) || !dependsOn(element, Attention::Query) ||
        !dependsOn(element, Attention::Key) || ++terms > mostTerms ||
        !getRules().scalar.contains(op->getName().getStringRef()) ||
        getRules().tensor.contains(op->getName().getStringRef()))
      return term;
    for (unsigned number : llvm::seq(op->getNumOperands()))
      term.operands.push_back(expand(operandOf(element, number)));
    if (llvm::none_of(term.operands, [](auto &t) { return t.isProduct || !t.operands.empty(); }))
      term.operands.clear();
    return term;
  }

  /// Without these two, the scores would be stored after all.
  bool isReadOnlyHere(Operation *op) {
    return !scores.insert(op).second || llvm::all_of(op->getUsers(), [&](Operation *user) {
      return user == last || (visited.contains(user) && isReadOnlyHere(user));
    });
  }

  bool readsScores(const Term &term) const {
    if (term.operands.empty())
      return !term.isProduct && scores.contains(term.element.tensor.getDefiningOp());
    return llvm::any_of(term.operands, [&](const Term &operand) { return readsScores(operand); });
  }

  stablehlo::DotGeneralOp last;
  Factor weights, values;
  Attention found;
  IndexSpace space;
  Operation *first = nullptr;
  Element product;
  int64_t terms = 0;
  /// The ops that the match has met, and those that follow from the first product.
  DenseSet<Operation *> visited, scores;
};

} // namespace

std::optional<Attention> matchAttention(stablehlo::DotGeneralOp last,
                                        const Policy::Lowering &policy) {
  if (llvm::any_of(last->getOperands(), isEmpty) ||
      !llvm::all_of(last->getOperands(), isSummedInF32) || !isSummedInF32(last))
    return std::nullopt;
  for (bool areWeightsLeft : {true, false})
    if (std::optional<Attention> found = Matcher(last, areWeightsLeft).match(policy))
      return found;
  return std::nullopt;
}

LogicalResult slabOtherAttention(ModuleOp module, const Policy &policy) {
  return graph::slabAttentionExcept(module, [&](Operation *last) {
    return matchAttention(cast<stablehlo::DotGeneralOp>(last), policy.lowering).has_value();
  });
}

} // namespace faltung::kernel
