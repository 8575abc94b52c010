// Rewrites of StableHLO that give the conversion to TTNN better shapes and simpler
// ops. They expect a simplified module (graph/Simplify.h), and may leave unused ops behind.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Removes the results that are checks, with a note for each.
mlir::LogicalResult dropChecks(mlir::ModuleOp module);

/// Gives each loop whose number of steps is known the form of a CountedLoop (ir/Indices.h). Its
/// counter may fall, have any integer type, and find its limit in the loop's state.
mlir::LogicalResult countLoops(mlir::ModuleOp module);

/// Replaces the norms, attention, nearest upsampling and argmax that the library has by its calls.
/// They take their channels last, between transposes.
mlir::LogicalResult callLayers(mlir::ModuleOp module);

/// Spells out what the library lacks in ops that it has. Afterwards gathers and scatters take whole
/// rows, no sort by one key is left, and the only windows are those that the library pools in bf16.
mlir::LogicalResult expandOps(mlir::ModuleOp module);

/// Adds a guard to each op on 64-bit integers whose result may not fit 32 bits, so that the program
/// raises an error where it would give a wrong number. It expects expanded ops.
mlir::LogicalResult guardIntegers(mlir::ModuleOp module);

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
