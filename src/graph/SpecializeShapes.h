#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Gives an argument the static `shape`. Fails with a message if that contradicts its type or is
/// over the limits. The module is valid again only after `specializeShapes`.
mlir::LogicalResult setArgumentShape(mlir::func::FuncOp function, unsigned index,
                                     llvm::ArrayRef<int64_t> shape);

/// Makes every shape in the public functions static. It needs their arguments to have static
/// shapes. It inlines calls, works out the sizes that the model computes, checks
/// `shape_assertion`s, and replaces the `dynamic_*` ops that take sizes as operands:
///
///   %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<4xf32>) -> tensor<i32>
///   %s = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
///   %i = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
///
/// becomes `%i = stablehlo.iota dim = 0 : tensor<4xi32>`. It must run before other inlining, which
/// would erase the reducers that custom calls name. A model with nothing dynamic is left alone.
/// Fails with a message if the shapes do not suit the model, or if one depends on tensors' values.
mlir::LogicalResult specializeShapes(mlir::ModuleOp module);

} // namespace faltung::graph
