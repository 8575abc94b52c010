// Norms over the last axes, and softmax.
#include "onnx/export/Converter.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

using conv::Combiner;

bool reduces(const std::optional<Reduction> &reduction, Value input, const Runs &runs) {
  return reduction && reduction->input == input && reduction->runs == runs;
}

/// x, if `y` is x less its mean over `runs`.
Value centredOf(Value y, const Runs &runs) {
  Value x = operandOf<SubtractOp>(y);
  if (!x)
    return {};
  Spread mean = Spread::of(operandOf<SubtractOp>(y, 1));
  return mean.runs == runs && reduces(Reduction::meanOf(mean.source), x, runs) ? x : Value();
}

Value rootOfSquare(Value y) {
  Value x = operandOf<MulOp>(y);
  return x == operandOf<MulOp>(y, 1) ? x : Value();
}

/// As the mean of the squared deviations, or as Flax's mean of squares less the squared mean.
bool isVariance(Value y, Value x, const Runs &runs) {
  if (std::optional<Reduction> mean = Reduction::meanOf(y))
    return mean->runs == runs && centredOf(rootOfSquare(mean->input), runs) == x;
  Value difference = operandBeside<MaxOp>(y, 0);
  std::optional<Reduction> squares = Reduction::meanOf(operandOf<SubtractOp>(difference));
  return squares && squares->runs == runs && rootOfSquare(squares->input) == x &&
         reduces(Reduction::meanOf(rootOfSquare(operandOf<SubtractOp>(difference, 1))), x, runs);
}

struct Norm {
  Value x;
  /// How many elements share their statistics.
  int64_t inner = 0;
  float epsilon = 0;
  Value scale, bias;
};

/// `centred` times the inverse `Root` that is spread in `factor`.
template <typename Root>
std::optional<Norm> standardOf(Value centred, Value factor) {
  if (!factor)
    return std::nullopt;
  Spread spread = Spread::of(factor);
  const Runs &runs = spread.runs;
  Value x = centredOf(centred, runs);
  if (!x || runs.sizes.empty() || runs.sizes.size() > 2 || !runs.isMarked.back())
    return std::nullopt;
  return inEitherOrder<AddOp>(operandOf<Root>(spread.source), [&](Value variance, Value constant) {
    std::optional<Number> epsilon = scalarOf(constant);
    return epsilon && isVariance(variance, x, runs)
               ? std::optional(Norm{.x = x, .inner = runs.sizes.back(), .epsilon = float(*epsilon)})
               : std::nullopt;
  });
}

std::optional<Norm> plainNormOf(Value y) {
  std::optional<Norm> norm = inEitherOrder<MulOp>(y, standardOf<RsqrtOp>);
  return norm ? norm : standardOf<SqrtOp>(operandOf<DivOp>(y), operandOf<DivOp>(y, 1));
}

std::optional<Norm> scaledNormOf(Converter &c, Value y) {
  auto scaledBy = [&](std::optional<Norm> norm, Value scale) {
    if (norm)
      norm->scale = scale;
    return norm && c.isKnown(scale) ? norm : std::nullopt;
  };
  std::optional<Norm> norm = inEitherOrder<MulOp>(y, [&](Value one, Value other) {
    std::optional<Norm> last = scaledBy(plainNormOf(one), other);
    return last ? last : inEitherOrder<MulOp>(other, [&](Value inverse, Value scale) {
      return scaledBy(standardOf<RsqrtOp>(one, inverse), scale);
    });
  });
  return norm ? norm : plainNormOf(y);
}

/// A norm's scale or bias in `shape`, if it has the runs `wanted`.
Edge *vectorOf(Converter &c, const Norm &norm, Value vector, Number otherwise, const Runs &wanted,
               Sizes shape) {
  if (!vector)
    return c.full(otherwise, elementOf(norm.x), shape);
  Spread spread = Spread::of(vector);
  return spread.runs == wanted ? c.reshape(c[spread.source], shape) : nullptr;
}

Edge *emitNorm(Converter &c, const Norm &norm, StringRef op, Sizes shape, const Runs &runs,
               Sizes vectorShape, Attributes attributes = {}) {
  Edge *scale = vectorOf(c, norm, norm.scale, 1, runs, vectorShape);
  Edge *bias = vectorOf(c, norm, norm.bias, 0, runs, vectorShape);
  attributes.emplace_back("epsilon", norm.epsilon);
  return scale && bias ? c.emit(op, {c.reshape(c[norm.x], shape), scale, bias}, shape, attributes)
                       : nullptr;
}

Edge *emitLayerNorm(Converter &c, const Norm &norm, Shape shape) {
  int64_t outer = productOf(shape) / norm.inner;
  if (!llvm::is_contained(graph::rank::boundariesOf(shape), outer))
    shape = {outer, norm.inner};
  Shape boundaries = graph::rank::boundariesOf(shape);
  int64_t axis = llvm::upper_bound(boundaries, outer) - boundaries.begin() - 1;
  return emitNorm(c, norm, "LayerNormalization", shape, runsOf({outer, norm.inner}, 0),
                  Sizes(shape).drop_front(axis), {{"axis", axis - std::ssize(shape)}});
}

/// A group norm is one of these on fewer channels, and has its scale and bias after it.
Edge *emitInstanceNorm(Converter &c, const Norm &norm, Shape shape) {
  int64_t outer = productOf(shape) / norm.inner;
  if (shape.size() < 3 || shape[0] * shape[1] != outer) {
    int64_t batch = outer % shape[0] == 0 ? shape[0] : 1;
    int64_t width = norm.inner % shape.back() == 0 ? shape.back() : 1;
    shape = {batch, outer / batch, norm.inner / width, width};
  }
  return emitNorm(c, norm, "InstanceNormalization", shape,
                  runsOf({shape[0], shape[1], norm.inner}, {0, 2}), shape[1]);
}

/// Whether `y` spreads the sum or maximum of `x` back over the runs that it was taken along.
std::optional<Runs> spreadReductionOf(Value y, Value x, Combiner combiner,
                                      bool isLogarithm = false) {
  if (!y)
    return std::nullopt;
  Spread spread = Spread::of(y);
  Value reduced = isLogarithm ? operandOf<LogOp>(spread.source) : spread.source;
  if (Value guarded = operandBeside<MaxOp>(reduced, -INFINITY))
    reduced = guarded;
  std::optional<Reduction> reduction = Reduction::of(reduced, combiner);
  if (reduction && isLogarithm)
    reduction->input = operandOf<ExpOp>(reduction->input);
  return reduces(reduction, x, spread.runs) ? std::optional(spread.runs) : std::nullopt;
}

} // namespace

Edge *writeNorm(Converter &c, Operation *op) {
  Value y = op->getResult(0);
  if (!isa<AddOp, MulOp, DivOp>(op) || !elementOf(y).isF32())
    return nullptr;
  std::optional<Norm> norm =
      isa<AddOp>(op)
          ? inEitherOrder<AddOp>(y,
                                 [&](Value scaled, Value bias) {
                                   std::optional<Norm> found =
                                       c.isKnown(bias) ? scaledNormOf(c, scaled) : std::nullopt;
                                   if (found)
                                     found->bias = bias;
                                   return found;
                                 })
          : scaledNormOf(c, y);
  if (!norm)
    return nullptr;
  Shape shape = c.any(norm->x)->shape;
  bool hasLayerNorm = c.options.opset >= 17;
  if (hasLayerNorm && norm->inner == shape.back())
    if (Edge *layer = emitLayerNorm(c, *norm, shape))
      return layer;
  Edge *instance = emitInstanceNorm(c, *norm, shape);
  return instance || !hasLayerNorm ? instance : emitLayerNorm(c, *norm, shape);
}

Edge *writeSoftmax(Converter &c, Operation *op) {
  if (!isa<DivOp, SubtractOp>(op) ||
      carrierOf(elementOf(op->getResult(0))) != elementOf(op->getResult(0)))
    return nullptr;
  bool isLogarithm = isa<SubtractOp>(op);
  Value first = bare(op->getOperand(0)), shifted = isLogarithm ? first : operandOf<ExpOp>(first);
  Value x = operandOf<SubtractOp>(shifted);
  if (!x)
    return nullptr;
  std::optional<Runs> runs =
      spreadReductionOf(op->getOperand(1), first, Combiner::Sum, isLogarithm);
  if (!runs || llvm::count(runs->isMarked, true) != 1 ||
      runs != spreadReductionOf(operandOf<SubtractOp>(shifted, 1), x, Combiner::Max))
    return nullptr;

  int64_t run = llvm::find(runs->isMarked, true) - runs->isMarked.begin(), axis = run;
  Shape shape = c.any(x)->shape;
  std::optional<Shape> places = graph::rank::runOfEachAxis(runs->sizes, shape);
  if (places && llvm::count(*places, run) == 1)
    axis = llvm::find(*places, run) - places->begin();
  else
    shape = runs->sizes;
  return c.emit(isLogarithm ? "LogSoftmax" : "Softmax", {c.reshape(c[x], shape)}, shape,
                {{"axis", axis}});
}

} // namespace faltung::onnx::writing
