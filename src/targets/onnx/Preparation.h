// Rewrites from StableHLO to StableHLO that come before the ONNX writer.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::onnx {

/// Moves what weights multiply a convolution's channels by into its filter, and joins what they add
/// into one bias. That is all of a batch norm. Filters of f16 and bf16 stay, since they would be
/// rounded again.
mlir::LogicalResult foldIntoFilters(mlir::ModuleOp module);

/// Leaves gathers and scatters only in the forms of graph/Lookups.h, and no dynamic slices or
/// updates. So every shape in the ONNX model is static.
mlir::LogicalResult flattenLookups(mlir::ModuleOp module);

/// Moves the bias of a layer that has become several convolutions to those that can take it.
mlir::LogicalResult sinkBiases(mlir::ModuleOp module);

} // namespace faltung::onnx
