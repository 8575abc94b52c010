// Rewrites that say an op in terms of simpler ones, so that a target has fewer to lower. Each
// leaves alone what it cannot expand, ops with dynamic shapes among it, for the target to report.
// Calls must be inlined. Pipeline.cpp has their order.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Whether `inlineCalls` and these rewrites remove the ordinary uses of an op.
bool isExpanded(mlir::OperationName op);

/// Removes what means nothing on one device: sharding annotations and optimisation barriers.
mlir::LogicalResult removeAnnotations(mlir::ModuleOp module);

/// Turns the custom calls that stand for chlo ops, such as `@mhlo.erf`, back into those ops.
mlir::LogicalResult expandCustomCalls(mlir::ModuleOp module);

/// Replaces each tuple by its leaves, in order. That holds for function signatures too.
mlir::LogicalResult flattenTuples(mlir::ModuleOp module);

/// Expands the elementwise ops that only abbreviate others, such as `chlo.square`.
mlir::LogicalResult expandAbbreviations(mlir::ModuleOp module);

/// Applies the body of a `stablehlo.map` to whole tensors.
mlir::LogicalResult expandMaps(mlir::ModuleOp module);

/// Expands the three batch norms into reductions and elementwise ops, in at least f32.
mlir::LogicalResult expandBatchNorms(mlir::ModuleOp module);

/// Expands `chlo.lgamma` and `chlo.digamma` into arithmetic in f64.
mlir::LogicalResult expandGammaFunctions(mlir::ModuleOp module);

/// Replaces each complex tensor by a real and an imaginary one. A complex argument or result of a
/// function becomes a real tensor with a last axis of two, which has the same bytes.
mlir::LogicalResult splitComplex(mlir::ModuleOp module);

} // namespace faltung::graph
