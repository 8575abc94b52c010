// The rewrites of `callLayers` and `expandOps`, by family. Each builds what replaces the results of
// an op with static shapes and stored types, or gives nothing for an op that is not its own.
#pragma once

#include "stablehlo/Ops.h"
#include "stablehlo/building/Arrays.h"
#include "targets/ttnn/preparation/LibraryCalls.h"

namespace faltung::ttnn {

using Results = stablehlo::TensorBuilder::Values;
using Rule = Results (*)(stablehlo::TensorBuilder &, mlir::Operation *);

/// The result of a rule for ops that have one. `x` may be null.
inline Results only(mlir::Value x) { return x ? Results{x} : Results(); }

// These recognise a layer at its last op.
Results recognizeNorm(stablehlo::TensorBuilder &b, mlir::Operation *op);
Results recognizeAttention(stablehlo::TensorBuilder &b, mlir::Operation *op);
Results recognizeUpsampling(stablehlo::TensorBuilder &b, mlir::Operation *op);
Results recognizeArgmax(stablehlo::TensorBuilder &b, mlir::Operation *op);

// Each of these may build ops that a later one expands.
Results expandReduction(stablehlo::TensorBuilder &b, mlir::Operation *op);
Results expandSort(stablehlo::TensorBuilder &b, mlir::Operation *op);
Results expandMovement(stablehlo::TensorBuilder &b, mlir::Operation *op);
Results expandElementwise(stablehlo::TensorBuilder &b, mlir::Operation *op);

/// An i32 for each element, in the same order. For floats that is their total order, but every NaN
/// is the largest: nothing promises that the device keeps its sign.
Tensor orderKeysOf(Tensor x);

} // namespace faltung::ttnn
