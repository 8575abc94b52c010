// Rewrites that leave one form of gather, one of scatter, and dynamic slices along one axis. Each
// needs static shapes without an empty tensor, and gives what replaces the op's result.
#pragma once

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/SlicingOps.h"

namespace faltung::graph {

/// A gather of single positions along one axis, with all of the other axes.
struct Take {
  int64_t axis = 0;
  /// For each axis of the operand, that of the result. It is -1 for `axis`.
  stablehlo::Shape places;
  /// The result's other axes, which are those of the indices.
  stablehlo::Shape indexAxes;

  static std::optional<Take> of(stablehlo::GatherOp op);
};

/// One gather whose result has the positions `indices`, a vector, where `x` has `axis`.
mlir::Value takeInPlace(stablehlo::TensorBuilder &b, mlir::Value x, int64_t axis,
                        mlir::Value indices);
mlir::Value takeInPlace(stablehlo::TensorBuilder &b, mlir::Value x, int64_t axis,
                        llvm::ArrayRef<int64_t> positions);

/// Merges the axes that a gather addresses, so that it becomes a Take.
mlir::Value flattenGather(stablehlo::TensorBuilder &b, stablehlo::GatherOp op);

/// Makes a scatter with one input into one of whole rows of a matrix. An update that is dropped
/// gets the number of rows as its index.
mlir::Value flattenScatter(stablehlo::TensorBuilder &b, stablehlo::ScatterOp op);

/// An index as i64, within 0 and `highest`.
stablehlo::Tensor clampIndex(stablehlo::Tensor index, int64_t highest);

/// The axes along which `part` is shorter than `whole`.
stablehlo::Shape shorterAxes(mlir::Value part, mlir::Value whole);

mlir::Value sliceAxisByAxis(stablehlo::TensorBuilder &b, stablehlo::DynamicSliceOp op);
mlir::Value updateAxisByAxis(stablehlo::TensorBuilder &b, stablehlo::DynamicUpdateSliceOp op);

} // namespace faltung::graph
