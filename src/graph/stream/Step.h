// One step of a stream whose length is not known ahead.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::graph {

/// On the arguments of a step that hold its state.
inline constexpr llvm::StringLiteral stateAttributeName = "faltung.state";
/// The length to give a step while the input has not ended.
inline constexpr int64_t openLength = int64_t{1} << 40;

/// Step `t`, from 0 on, takes or gives the positions from `first + t * slab` of `dimension`.
/// Those before 0 or beyond the tensor's length may hold any finite values in the input, and mean
/// nothing in a result. The input's `first` is 0, or a negative multiple of its slab.
struct StreamPort {
  int64_t dimension = 0;
  int64_t slab = 0;
  int64_t first = 0;
};

struct StepLayout {
  StreamPort input;
  /// One for each of the model's results, but not for its checks.
  llvm::SmallVector<StreamPort> results;
  /// How many tensors the state has.
  size_t stateCount = 0;
};

/// Turns a simplified entry, whose argument `input` has a usual length, into a step for any length:
///
///     (the model's arguments, with one slab for `input`;
///      t: tensor<i64>; length: tensor<i64>; state...)
///     -> (a slab of each result; lengths: tensor<Kxi64>; state...; the model's checks)
///
/// `length` is the input's, or `openLength` if at least this step's slab is there in full. Then all
/// positions from 0 on of the results' slabs are final. `lengths` has the K results' own for that
/// `length`, or -1 in each if the model does not take it. The state starts as zeros.
///
/// The slab is the least that the model's strides allow and that has at least `leastSlab`
/// positions. If an op needs the whole axis, the error is at that op.
mlir::FailureOr<StepLayout> makeStep(mlir::func::FuncOp entry, unsigned input, int64_t dimension,
                                     int64_t leastSlab);

} // namespace faltung::graph
