#include "graph/patterns/Norms.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph::patterns {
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

bool isMeanSquare(Value y, Value x, const Runs &runs) {
  std::optional<Reduction> mean = Reduction::meanOf(y);
  return mean && mean->runs == runs && rootOfSquare(mean->input) == x;
}

/// `term` times the inverse `Root` that is spread in `factor`.
template <typename Root>
std::optional<Standardized> standardOf(Value term, Value factor) {
  if (!factor)
    return std::nullopt;
  Spread spread = Spread::of(factor);
  const Runs &runs = spread.runs;
  if (!llvm::is_contained(runs.isMarked, true))
    return std::nullopt;
  auto match = [&](Value variance, Value constant) -> std::optional<Standardized> {
    std::optional<Number> epsilon = scalarOf(constant);
    if (Value x = centredOf(term, runs); epsilon && x && isVariance(variance, x, runs))
      return Standardized{.x = x, .runs = runs, .epsilon = float(*epsilon)};
    if (epsilon && isMeanSquare(variance, term, runs))
      return Standardized{.x = term, .runs = runs, .epsilon = float(*epsilon), .isCentred = false};
    return std::nullopt;
  };
  return inEitherOrder<AddOp>(operandOf<Root>(spread.source), match);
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

std::optional<Standardized> Standardized::of(Value y) {
  if (producerOf<DivOp>(y))
    return standardOf<SqrtOp>(operandOf<DivOp>(y), operandOf<DivOp>(y, 1));
  return inEitherOrder<MulOp>(y, [](Value term, Value factor) {
    std::optional<Standardized> plain = standardOf<RsqrtOp>(term, factor);
    return plain ? plain : inEitherOrder<MulOp>(factor, [&](Value inverse, Value scale) {
      std::optional<Standardized> scaled = standardOf<RsqrtOp>(term, inverse);
      if (scaled)
        scaled->scale = scale;
      return scaled;
    });
  });
}

std::optional<Softmax> Softmax::of(Value y) {
  Operation *op = y ? bare(y).getDefiningOp() : nullptr;
  if (!isa_and_nonnull<DivOp, SubtractOp>(op))
    return std::nullopt;
  bool isLogarithm = isa<SubtractOp>(op);
  Value first = bare(op->getOperand(0)), shifted = isLogarithm ? first : operandOf<ExpOp>(first);
  Value x = operandOf<SubtractOp>(shifted);
  if (!x)
    return std::nullopt;
  std::optional<Runs> runs =
      spreadReductionOf(op->getOperand(1), first, Combiner::Sum, isLogarithm);
  if (!runs || llvm::count(runs->isMarked, true) != 1 ||
      runs != spreadReductionOf(operandOf<SubtractOp>(shifted, 1), x, Combiner::Max))
    return std::nullopt;
  return Softmax{x, *runs, isLogarithm};
}

} // namespace faltung::graph::patterns
