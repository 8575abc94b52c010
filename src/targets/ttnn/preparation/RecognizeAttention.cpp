// Attention in bf16, the one type that the library takes for it. A mask of numbers stays spelled
// out, since the library would round it.
#include "graph/patterns/Norms.h"
#include "targets/ttnn/preparation/Rules.h"

using namespace mlir;
using namespace faltung::graph::patterns;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

bool isBf16(Value x) { return tensorTypeOf(x).getElementType().isBF16(); }

/// What `x` is converted from, as long as that is f32 or bf16.
Value beforeConversions(Value x) {
  Value source = operandOf<ConvertOp>(x);
  return source && (isBf16(source) || tensorTypeOf(source).getElementType().isF32())
             ? beforeConversions(source)
             : bare(x);
}

/// An operand of a product as bf16 [1, batch, free, summed]. Null if it has more precision.
Tensor matricesOf(TensorBuilder &b, DotGeneralOp dot, bool isLeft) {
  auto axes = dot.getDotDimensionNumbers();
  Value operand = dot->getOperand(isLeft ? 0 : 1),
        x = isBf16(operand) ? operand : operandOf<ConvertOp>(operand);
  if (!x || !isBf16(x))
    return {};
  Shape batch(isLeft ? axes.getLhsBatchingDimensions() : axes.getRhsBatchingDimensions());
  Shape summed(isLeft ? axes.getLhsContractingDimensions() : axes.getRhsContractingDimensions());
  Tensor whole = b.reshape(x, shapeOf(operand));
  Shape order, shape{1};
  for (const Shape &part : {batch, otherAxes(whole, batch, summed), summed}) {
    llvm::append_range(order, part);
    shape.push_back(countAlong(whole, part));
  }
  return b.reshape(b.transpose(whole, order), shape);
}

/// Whether `mask` is true for the keys up to each query's own position.
bool isCausalMask(Value mask, int64_t positions) {
  auto test = producerOf<CompareOp>(mask);
  if (!test || test.getComparisonDirection() != ComparisonDirection::LE)
    return false;
  auto counts = [&](Value x, int64_t axisFromBack) {
    auto iota = x.getDefiningOp<IotaOp>();
    int64_t axis = std::ssize(shapeOf(x)) - axisFromBack;
    return iota && int64_t(iota.getIotaDimension()) == axis && shapeOf(x)[axis] == positions &&
           tensorTypeOf(x).getElementTypeBitWidth() >= 32;
  };
  return counts(test.getLhs(), 1) && counts(test.getRhs(), 2);
}

struct Scores {
  DotGeneralOp product;
  Number scale = 1;
  /// False where a score is replaced by -inf. It may be null.
  Value mask;

  explicit Scores(Value x) {
    x = beforeConversions(x);
    if (auto choice = producerOf<SelectOp>(x);
        choice && isScalar(choice.getOnFalse(), -INFINITY) && !shapeOf(choice.getPred()).empty()) {
      mask = choice.getPred();
      x = beforeConversions(choice.getOnTrue());
    }
    Value scaled = inEitherOrder<MulOp>(x, [&](Value term, Value factor) {
      scale = scalarOf(factor).value_or(1);
      return scalarOf(factor) ? term : Value();
    });
    if (std::optional<Number> divisor = scalarOf(operandOf<DivOp>(x, 1))) {
      scale = 1 / *divisor;
      scaled = operandOf<DivOp>(x);
    }
    product = producerOf<DotGeneralOp>(beforeConversions(scaled ? scaled : x));
  }
};

/// A softmax, which may give zeros where its largest score is -inf.
struct Weights {
  std::optional<Softmax> softmax;
  bool zeroesMaskedRows = false;

  explicit Weights(Value x) : softmax(Softmax::of(x)) {
    auto test = producerOf<CompareOp>(operandOf<SelectOp>(x));
    if (!test || test.getComparisonDirection() != ComparisonDirection::EQ ||
        !isScalar(test.getRhs(), -INFINITY) || !isScalar(operandOf<SelectOp>(x, 1), 0))
      return;
    Spread spread = Spread::of(test.getLhs());
    std::optional<Reduction> largest = Reduction::of(spread.source, conv::Combiner::Max);
    std::optional<Softmax> inner = Softmax::of(operandOf<SelectOp>(x, 2));
    zeroesMaskedRows = inner && largest && largest->input == inner->x &&
                       largest->runs == inner->runs && spread.runs == inner->runs;
    if (zeroesMaskedRows)
      softmax = inner;
  }
};

/// A mask as [1, heads, queries, keys], or with one head if all have the same.
Tensor maskOfHeads(TensorBuilder &b, Value mask, int64_t heads, int64_t queries, int64_t keys) {
  Spread spread = Spread::of(mask);
  if (spread.runs == runsOf({heads, queries, keys}, 0))
    return b.reshape(spread.source, {1, 1, queries, keys});
  return b.reshape(mask, {1, heads, queries, keys});
}

/// Whether the model rounds `x` to bf16, as the library would.
bool endsInBf16(Value x) {
  return isBf16(x) || llvm::all_of(x.getUsers(), [](Operation *user) {
           return isa<ConvertOp>(user) && isBf16(user->getResult(0));
         });
}

} // namespace

Results recognizeAttention(TensorBuilder &b, Operation *op) {
  auto last = dyn_cast<DotGeneralOp>(op);
  if (!last || !endsInBf16(last))
    return {};
  // The weights must be [batch..., queries..., keys].
  ArrayRef<int64_t> weights = shapeOf(last.getLhs());
  auto axes = last.getDotDimensionNumbers();
  auto [softmax, zeroesMaskedRows] = Weights(beforeConversions(last.getLhs()));
  if (!softmax || softmax->isLogarithm ||
      softmax->runs != runsOf(weights, std::ssize(weights) - 1) ||
      !axes.getLhsContractingDimensions().equals(std::ssize(weights) - 1) ||
      !axes.getLhsBatchingDimensions().equals(
          axesBetween(0, axes.getLhsBatchingDimensions().size())))
    return {};
  Scores scores(softmax->x);
  if (!scores.product || !(scores.scale > 0 && std::isfinite(float(scores.scale))))
    return {};

  Tensor query = matricesOf(b, scores.product, true), key = matricesOf(b, scores.product, false);
  Tensor value = matricesOf(b, last, false);
  if (!query || !key || !value || key.size(1) != value.size(1) || key.size(2) != weights.back())
    return {};
  bool isCausal = query.size(2) == key.size(2) && isCausalMask(scores.mask, key.size(2));
  Tensor isVisible;
  if (scores.mask && !isCausal) {
    if (!zeroesMaskedRows)
      return {};
    isVisible = maskOfHeads(b, scores.mask, key.size(1), query.size(2), key.size(2));
  }
  Tensor y =
      callAttention(query, key, b.moveAxis(value, 2, 3), isVisible, float(scores.scale), isCausal);
  return only(y ? convert(b.reshape(y, shapeOf(last)), tensorTypeOf(last).getElementType()) : y);
}

} // namespace faltung::ttnn
