#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::graph {

/// The positions from `begin` up to, but without, `end`.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const Range &) const = default;
};

/// A direction in which a tensor can be cut. Mostly that is just one of its dimensions. But where
/// 2 clips of 8 frames are folded into a batch of 16, time is that dimension in 2 runs of 8
/// positions, and a range of time is taken from each run.
struct Axis {
  int64_t dimension = 0;
  int64_t runs = 1;

  int64_t lengthIn(mlir::Value tensor) const;
  /// The tensor's shape if the axis had `length` positions.
  stablehlo::Shape resized(mlir::Value tensor, int64_t length) const;
  bool operator==(const Axis &) const = default;
};

bool equalApartFrom(llvm::ArrayRef<int64_t> left, llvm::ArrayRef<int64_t> right, int64_t dimension);

mlir::Value sliceRange(stablehlo::TensorBuilder &b, mlir::Value tensor, Axis axis, Range range);

} // namespace faltung::graph
