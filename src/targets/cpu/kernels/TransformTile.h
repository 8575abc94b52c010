#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"
#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {

/// Vectors in a flat buffer, with a stride for each axis of a convolution.
struct StridedView {
  KernelBuilder *kernel;
  mlir::Value buffer;
  Index offset;
  llvm::SmallVector<Index> strides;
  /// If not zero, transforms prefetch what lies this far behind each vector that they touch.
  int64_t prefetchDistance = 0;

  /// A row-major array of `extents`, whose elements are `pitch` apart.
  static StridedView dense(KernelBuilder &kernel, mlir::Value buffer, llvm::ArrayRef<Index> extents,
                           int64_t pitch);
  static StridedView dense(KernelBuilder &kernel, mlir::Value buffer,
                           llvm::ArrayRef<int64_t> extents, int64_t pitch) {
    return dense(kernel, buffer, kernel.constants(extents), pitch);
  }
  Index at(llvm::ArrayRef<Index> point) const;
  StridedView movedBy(Index distance) const {
    return {kernel, buffer, offset + distance, strides, prefetchDistance};
  }
};

/// Applies Winograd's transforms to one tile of vectors, along one axis after the other. What is
/// between two axes stays in the first cache.
class TileTransformer {
public:
  TileTransformer(KernelBuilder &kernel, const ConvLayout &layout);

  /// `which` is the transform of the input, the filter or the output. It takes `width` channels.
  void apply(Matrix WinogradTransforms::*which, const StridedView &inputs,
             const StridedView &outputs, int64_t width);
  /// The transform of one run of taps along each axis, for `width` channels. `window` has all
  /// taps.
  void applyToFilter(const StridedView &window, llvm::ArrayRef<Index> runs,
                     const StridedView &outputs, int64_t width);

private:
  /// With a stride for each level of the axes' schemes.
  StridedView splitByLevels(const StridedView &view, bool holdsPoints) const;
  void applyAlong(size_t axis, const Matrix &matrix, llvm::ArrayRef<int64_t> extents,
                  const StridedView &from, const StridedView &to, int64_t width);

  KernelBuilder &kernel;
  const ConvLayout &layout;
  mlir::Value between;
  /// Only if there are spare taps: a run, with zeros for those.
  mlir::Value filledRun;
};

} // namespace faltung::cpu
