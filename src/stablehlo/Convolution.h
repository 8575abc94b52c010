#pragma once

#include "stablehlo/Window.h"
#include "stablehlo/ops/ContractionOps.h"

namespace faltung::stablehlo {

class TensorBuilder;

/// Which axis of a convolution's input or output plays which part.
struct ActivationLayout {
  int64_t batch = 0;
  int64_t feature = 1;
  llvm::SmallVector<int64_t, 4> spatial;

  static ActivationLayout channelsFirst(int64_t spatialRank); ///< [b, f, 0, 1, ...]
  static ActivationLayout channelsLast(int64_t spatialRank);  ///< [b, 0, 1, ..., f]
  bool operator==(const ActivationLayout &) const = default;
};

/// Which axis of a convolution's filter plays which part.
struct FilterLayout {
  int64_t inputFeature = 1;
  int64_t outputFeature = 0;
  llvm::SmallVector<int64_t, 4> spatial;

  static FilterLayout channelsFirst(int64_t spatialRank); ///< [o, i, 0, 1, ...]
  static FilterLayout channelsLast(int64_t spatialRank);  ///< [0, 1, ..., i, o]
  bool operator==(const FilterLayout &) const = default;
};

/// Any convolution, apart from its operands. A rewrite reads one from an op, edits it, and creates
/// a new op from it:
///
///   Convolution conv = Convolution::of(op);
///   conv.window[0].padLow = 0;
///   Value result = conv.create(b, paddedInput, op.getRhs(), elementType);
struct Convolution {
  ActivationLayout input;
  FilterLayout filter;
  ActivationLayout output;
  /// One entry for each spatial axis. `of` fills in the sizes, but the functions below take them
  /// from the filter that they are given.
  Window window;
  int64_t featureGroups = 1;
  int64_t batchGroups = 1;
  mlir::ArrayAttr precision; ///< May be null.

  /// Reads a verified op, with every default filled in.
  static Convolution of(ConvolutionOp op);

  /// A convolution with these layouts, one group and a default window.
  static Convolution withLayouts(ConvDimensionNumbersAttr dimensions);

  int64_t spatialRank() const { return static_cast<int64_t>(window.size()); }
  ConvDimensionNumbersAttr dimensionNumbers(mlir::MLIRContext *context) const;

  /// Checks the convolution against its operands' shapes, and gives the shape of its result.
  /// Pass `{}` for `check` to fail without a diagnostic.
  mlir::FailureOr<Shape> inferShape(const Constraints &check, llvm::ArrayRef<int64_t> inputShape,
                                    llvm::ArrayRef<int64_t> filterShape) const;

  /// Creates the op, whose result has `elementType` or else the input's.
  mlir::Value create(TensorBuilder &b, mlir::Value input, mlir::Value filter,
                     mlir::Type elementType = {}) const;

  bool operator==(const Convolution &) const = default;
};

} // namespace faltung::stablehlo
