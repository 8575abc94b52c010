// What recognising a layer needs. All of it sees through reshapes, which front ends and the limit
// on the rank put anywhere, and all of it takes null values.
#pragma once

#include "conv/Pooling.h"
#include "graph/rank/Layout.h"
#include "stablehlo/Ops.h"

namespace faltung::graph::patterns {

using rank::Runs;

/// The value before any reshapes.
mlir::Value bare(mlir::Value x);
/// Whether `x` has one use, and so has each value on the way from `bare(x)`.
bool isUsedOnce(mlir::Value x);

template <typename Op>
Op producerOf(mlir::Value x) {
  return x ? bare(x).getDefiningOp<Op>() : Op();
}

template <typename Op>
mlir::Value operandOf(mlir::Value x, unsigned index = 0) {
  auto op = producerOf<Op>(x);
  return op ? bare(op->getOperand(index)) : mlir::Value();
}

/// Tries `match` on the operands of a commutative op in both orders, and gives the first that is
/// true.
template <typename Op, typename Match>
auto inEitherOrder(mlir::Value x, Match match) -> decltype(match(x, x)) {
  if (auto op = producerOf<Op>(x))
    for (unsigned first : {0, 1})
      if (auto found = match(bare(op->getOperand(first)), bare(op->getOperand(1 - first))))
        return found;
  return {};
}

/// The elements of a constant.
std::optional<std::vector<stablehlo::Number>> numbersOf(mlir::Value x);
/// The one value of a constant, which may be broadcast.
std::optional<stablehlo::Number> scalarOf(mlir::Value x);
/// Whether that is `number`, but for the rounding to its type.
bool isScalar(mlir::Value x, double number);

/// The other operand of a commutative op that has the constant `number` as one.
template <typename Op>
mlir::Value operandBeside(mlir::Value x, double number) {
  return inEitherOrder<Op>(x, [&](mlir::Value one, mlir::Value other) {
    return isScalar(one, number) ? other : mlir::Value();
  });
}

/// A tensor that repeats `source` along the marked runs. Any other is its own source.
struct Spread {
  mlir::Value source;
  Runs runs;

  static Spread of(mlir::Value x);
};

/// A sum, maximum or minimum of the marked runs, that starts from its identity.
struct Reduction {
  mlir::Value input;
  Runs runs;
  stablehlo::ReduceOp op;

  static std::optional<Reduction> of(mlir::Value x, conv::Combiner combiner);
  /// A sum that is divided by the number of its terms.
  static std::optional<Reduction> meanOf(mlir::Value x);
};

bool isIdentity(mlir::Value init, conv::Combiner combiner);

/// The runs of `shape`, in which `axes` are marked.
Runs runsOf(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> axes);

} // namespace faltung::graph::patterns
