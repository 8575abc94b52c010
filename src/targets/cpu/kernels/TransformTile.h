#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"
#include "targets/cpu/planning/ConvLayout.h"
#include "targets/cpu/planning/WinogradTransforms.h"

namespace faltung::cpu {

/// Vectors in a flat buffer, with a stride for each axis of a convolution.
struct StridedView {
  mlir::Value buffer;
  Index offset;
  llvm::SmallVector<int64_t> strides;
  /// If not zero, transforms prefetch what lies this far behind each vector that they touch.
  int64_t prefetchDistance = 0;

  /// A row-major array of `extents`, whose elements are `pitch` apart.
  static StridedView dense(mlir::Value buffer, Index offset, llvm::ArrayRef<int64_t> extents,
                           int64_t pitch);
  Index at(llvm::ArrayRef<Index> point) const;
  StridedView movedBy(Index distance) const {
    return {buffer, offset + distance, strides, prefetchDistance};
  }
};

/// Applies Winograd's transforms to one tile of vectors, along one axis after the other. What is
/// between two axes stays in the first cache.
class TileTransformer {
public:
  TileTransformer(KernelBuilder &kernel, const ConvLayout &layout);

  /// `which` is the transform of the input, the filter or the output.
  void apply(Matrix WinogradTransforms::*which, const StridedView &from, const StridedView &to);

private:
  void applyAlong(size_t axis, const Matrix &matrix, llvm::ArrayRef<int64_t> extents,
                  const StridedView &from, const StridedView &to);

  KernelBuilder &kernel;
  const ConvLayout &layout;
  std::array<mlir::Value, 2> between;
};

} // namespace faltung::cpu
