// For back ends whose ops take no body of the model's own: a scalar body is applied to whole
// tensors. All of this needs static shapes, and a body in which `findScalarOnlyOp` finds nothing.
#pragma once

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ReductionOps.h"

namespace faltung::graph {

/// The first op of a body that is not elementwise on scalars, or null.
mlir::Operation *findScalarOnlyOp(mlir::Region &body);

/// Builds the ops of a scalar body for whole tensors, and gives its values `wanted`.
stablehlo::TensorBuilder::Values applyBody(stablehlo::TensorBuilder &b, mlir::Block &body,
                                           mlir::ValueRange arguments, mlir::ValueRange wanted);

/// What the body of a reduction makes of two lists of tensors.
stablehlo::TensorBuilder::Values combine(stablehlo::TensorBuilder &b, mlir::Region &body,
                                         mlir::ValueRange left, mlir::ValueRange right);

/// Combines neighbours until one is left along each reduced axis, which stays with size 1.
stablehlo::TensorBuilder::Values reduceInPairs(stablehlo::TensorBuilder &b, stablehlo::ReduceOp op);

/// The results of any `reduce_window`, from slices. A window of n takes about 2 log n steps.
stablehlo::TensorBuilder::Values slide(stablehlo::TensorBuilder &b, stablehlo::ReduceWindowOp op);

/// The `<` or `>` of a sort that compares one key, which may be computed. Null for any other sort.
stablehlo::CompareOp findKeyComparison(stablehlo::SortOp op);

/// That key for each element.
mlir::Value buildKeys(stablehlo::TensorBuilder &b, stablehlo::SortOp op);

} // namespace faltung::graph
