// Rewrites from StableHLO to StableHLO that give the conversion to TTNN better shapes and simpler
// ops. They expect a simplified module (graph/Simplify.h), and may leave unused ops behind.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Removes the results that are checks, with a note for each: a program has no way to fail.
mlir::LogicalResult dropChecks(mlir::ModuleOp module);

/// Replaces the pooling of a tensor whose elements are one constant by a constant, unless padding
/// makes the windows differ.
mlir::LogicalResult foldConstantPooling(mlir::ModuleOp module);

/// Replaces a lookup of rows by a slice, if its indices can be computed now and are evenly spaced.
mlir::LogicalResult gatherToSlice(mlir::ModuleOp module);

/// Does the elementwise ops, slices and reductions that lie between reshapes in the shape to which
/// they return. A group norm then works on [N, C, H, W] instead of [N, 32, C / 32, H, W], which
/// lets transposes cancel across it, and leaves it no thin axis when the channels come last.
mlir::LogicalResult dissolveReshapes(mlir::ModuleOp module);

/// Turns a transpose, a reshape and a transpose into one transpose between reshapes.
mlir::LogicalResult mergeTransposes(mlir::ModuleOp module);

/// Where the columns of a matrix product are split into axes that a transpose then reorders, as in
/// depth-to-space, reorders the columns of its weight and bias instead. The transpose that remains
/// moves whole rows of channels.
mlir::LogicalResult reorderColumns(mlir::ModuleOp module);

} // namespace faltung::ttnn
