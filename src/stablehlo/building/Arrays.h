// NumPy's functions of whole axes: reductions, indexing and matrix products.
#pragma once

#include "stablehlo/building/Formulas.h"

namespace faltung::stablehlo {

/// The axes from `first` up to `end`.
inline Shape axesBetween(int64_t first, int64_t end) {
  return llvm::to_vector<6>(llvm::seq(first, std::max(first, end)));
}

/// The axes of `x` that are in neither list.
Shape otherAxes(mlir::Value x, llvm::ArrayRef<int64_t> axes, llvm::ArrayRef<int64_t> more = {});

/// How many elements of `x` a reduction of `axes` combines.
int64_t countAlong(Tensor x, llvm::ArrayRef<int64_t> axes);

/// Broadcasts `x` to the shape of `like`, in which its axes become `axes`.
inline Tensor spread(Tensor x, Tensor like, llvm::ArrayRef<int64_t> axes) {
  return x.builder().broadcast(x, like.shape(), axes);
}

/// Undoes the reduction of `axes` of `like` by broadcasting.
Tensor spreadOver(Tensor reduced, Tensor like, llvm::ArrayRef<int64_t> axes);

/// The extremes of an element type: for floats, the infinities.
Number lowestOf(mlir::Type element);
Number highestOf(mlir::Type element);

/// The identity of "add", "multiply", "maximum" or "minimum".
Number identityOf(const TensorBuilder &b, llvm::StringRef combiner, mlir::Type element);

/// Reduces `axes` with one of those combiners. With no axes, that is `x`.
Tensor reduce(Tensor x, llvm::StringRef combiner, llvm::ArrayRef<int64_t> axes);
inline Tensor sum(Tensor x, llvm::ArrayRef<int64_t> axes) { return reduce(x, "add", axes); }
/// `x` in the type that its mean is taken in: as by `widen`, and integers with 64 bits.
Tensor widenForMean(Tensor x);
Tensor mean(Tensor x, llvm::ArrayRef<int64_t> axes);

/// Replaces `axis` by the axes of `indices`, which are clamped to it.
Tensor take(Tensor x, int64_t axis, Tensor indices);
/// The same for a table of positions, in row-major order.
Tensor take(Tensor x, int64_t axis, llvm::ArrayRef<int64_t> positions,
            llvm::ArrayRef<int64_t> shape);

/// NumPy's `matmul`, in the widened type. `isRightTransposed` swaps the last two axes of `right`.
Tensor matmul(Tensor left, Tensor right, bool isRightTransposed = false);

} // namespace faltung::stablehlo
