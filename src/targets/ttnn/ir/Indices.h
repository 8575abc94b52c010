// What a program computes in Python, and not on the device: the counters of its loops, and the
// starts, rows, masks and conditions that follow from them. These stay StableHLO, as the loops and
// branches themselves do, and have no storage.
#pragma once

#include "stablehlo/ops/ControlFlowOps.h"

namespace faltung::ttnn {

inline bool isControlFlow(mlir::Operation *op) {
  return mlir::isa<stablehlo::WhileOp, stablehlo::IfOp>(op);
}

/// A `while` that is `for counter in range(start, limit, step)`.
struct CountedLoop {
  /// The counter's place in the state.
  unsigned counter = 0;
  int64_t start = 0, limit = 0, step = 1;

  static std::optional<CountedLoop> of(stablehlo::WhileOp loop);

  /// The counter after the last step.
  int64_t end() const;
};

/// The places in a counted loop's state, but for the counter's.
llvm::SmallVector<unsigned> statePlaces(stablehlo::WhileOp loop);

/// Whether `x` is a scalar or a vector of integers or booleans that Python can compute from
/// counters, constants and what `to_index` has fetched. A vector may have more axes, of size 1.
bool isIndex(mlir::Value x);

/// Whether `x` is an index that depends on a counter.
bool isCounted(mlir::Value x);

/// The PyTorch expression for an op on indices, with {0}, {1}, ... for its operands, which are flat
/// and broadcast. Empty for any other op, and for constants and iotas.
std::string indexFormula(mlir::Operation *op);

} // namespace faltung::ttnn
