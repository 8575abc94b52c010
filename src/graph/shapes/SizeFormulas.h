#pragma once

#include "graph/shapes/Samples.h"
#include "stablehlo/TensorBuilder.h"

namespace faltung::graph {

/// The sizes that a model computes from its dynamic axes, each with its value in every sample.
class SizeFormulas {
public:
  explicit SizeFormulas(stablehlo::TensorBuilder &b) : b(b) {}

  /// Builds `sizes`, which GeneralizeShapes.h describes, from the `axes` of `function`. Fails with
  /// a message if it computes with anything but scalar integers.
  mlir::LogicalResult import(mlir::func::FuncOp sizes, mlir::func::FuncOp function,
                             llvm::ArrayRef<DynamicAxis> axes,
                             llvm::ArrayRef<const Sample *> samples);

  /// Builds a scalar i64 that is `numbers[i]` in sample i: a constant plus a multiple of the first
  /// size that fits. Null if none does. Numbers that were rounded have a relative `tolerance`.
  mlir::Value solve(llvm::ArrayRef<double> numbers, double tolerance = 0);

  stablehlo::TensorBuilder &b;

private:
  struct Size {
    mlir::Value value;
    stablehlo::Shape inSamples;
  };
  llvm::SmallVector<Size, 0> known;
};

} // namespace faltung::graph
