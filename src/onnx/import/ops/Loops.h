#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// What one round of a loop gives.
struct Round {
  /// Of the types that the round was given.
  Values state;
  /// Each is stacked with those of the other rounds, along a new first axis.
  Values rows;
  /// A boolean scalar, or null for true.
  Tensor goesOn;
};

/// Takes the number of the round (i64), and the state.
using LoopBody = llvm::function_ref<Round(Tensor, mlir::ValueRange)>;

/// A `while` of at most `count` rounds (i64), and none unless `starts`. Either may be null. It
/// gives the last state, and then the stacked rows. Rows need the number of rounds to be known.
Values buildLoop(Node &node, Tensor count, Tensor starts, mlir::ValueRange state, LoopBody body);

inline Values buildLoop(Node &node, int64_t count, mlir::ValueRange state, LoopBody body) {
  return buildLoop(node, node.b.full(count, {}, node.b.builder.getI64Type()), {}, state, body);
}

/// Row `index` of the first axis, where that is a scalar tensor.
Tensor rowOf(Tensor x, Tensor index);

} // namespace faltung::onnx::reading
