#pragma once

#include "conv/Layouts.h"
#include "stablehlo/TensorBuilder.h"

namespace faltung::conv {

using stablehlo::TensorBuilder;

/// A convolution with its operands. A rewrite edits copies of one and emits them.
struct Layer : stablehlo::Convolution {
  mlir::Value lhs;
  mlir::Value rhs;
  mlir::Type elementType; ///< Of the result.

  static Layer of(stablehlo::ConvolutionOp op);

  // These follow the operands, so they stay right while a layer is edited.
  int64_t inputSize(int64_t axis) const;
  int64_t windowSize(int64_t axis) const;
  int64_t outputSize(int64_t axis) const;
  stablehlo::Shape resultShape() const;

  /// Whether the result is empty, or zero because an operand is empty.
  bool isEmpty() const;
  bool isPointwise() const;

  /// The type in which several partial results are added: f32 for the narrower floats.
  mlir::Type partialSumType() const;

  /// Leaves a spatial axis that is not dilated with no padding, and `length` input elements.
  void fitInput(TensorBuilder &b, int64_t axis, int64_t length);

  /// A channels-last layer without its outer spatial axis. The caller replaces the operands.
  Layer withoutOuterAxis() const;

  /// Creates the convolution, or zeros if it is empty.
  mlir::Value emit(TensorBuilder &b) const;
};

/// Transposes the operands to `layouts`, lets `emit` compute that layer, and transposes the result
/// back.
mlir::Value emitInLayouts(TensorBuilder &b, const Layer &layer, const Layouts &layouts,
                          llvm::function_ref<mlir::Value(Layer)> emit);

} // namespace faltung::conv
