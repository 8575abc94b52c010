#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace faltung::graph {

/// The inverse of `specializeShapes`. `samples` are one model, as the builder has made it for
/// arguments of several sizes. The result has `?` wherever their shapes differ, and computes each
/// number in which their ops differ from one of the model's sizes:
///
///   %r = stablehlo.reshape %x : (tensor<2x4xf32>) -> tensor<8xf32>
///   %r = stablehlo.reshape %x : (tensor<5x4xf32>) -> tensor<20xf32>
///
/// become a `dynamic_reshape` to four times the `get_dimension_size` of `%x`.
///
/// `sizes` takes a scalar i64 for each axis of the arguments that differs, and gives the sizes to
/// try, in order. Its checks become `shape_assertion`s, whose messages may name those scalars
/// `{0}`, `{1}`, ... A sample need not meet them.
///
/// The builder leaves out ops that do nothing at some size, so the result follows the samples with
/// the most ops. Specialized to any sample, it is that sample. Where it would not be, the result is
/// null, and a message names the op and the axis.
mlir::OwningOpRef<mlir::ModuleOp> generalizeShapes(llvm::ArrayRef<mlir::ModuleOp> samples,
                                                   mlir::ModuleOp sizes);

/// The same on the modules within `outer`, of which `sizes` is the first. The result replaces them.
mlir::LogicalResult generalizeNestedModules(mlir::ModuleOp outer);

} // namespace faltung::graph
