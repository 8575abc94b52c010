#pragma once

#include "stablehlo/TensorBuilder.h"
#include "stablehlo/Window.h"
#include "stablehlo/ops/ReductionOps.h"

namespace faltung::conv {

enum class Combiner { Max, Min, Sum };

/// What `TensorBuilder` calls it.
llvm::StringRef nameOf(Combiner combiner);

/// The op of a reduction's body that only applies one op to its two arguments. Null for others.
mlir::Operation *soleStepOf(mlir::Region &body);

/// What such a body does.
std::optional<Combiner> combinerOf(mlir::Region &body);

/// A `reduce_window` that can be done one axis after another: a maximum or a minimum, or a sum that
/// starts at zero.
struct Pooling {
  Combiner combiner;
  mlir::Value input;
  mlir::Value init;
  stablehlo::Window window; ///< One entry for each axis of the input.

  static std::optional<Pooling> of(stablehlo::ReduceWindowOp op);

  /// Whether the window leaves an axis as it is.
  bool skips(int64_t axis) const { return window[axis] == stablehlo::WindowAxis(); }

  /// Creates the op. The input must have a static shape.
  mlir::Value emit(stablehlo::TensorBuilder &b) const;
};

} // namespace faltung::conv
