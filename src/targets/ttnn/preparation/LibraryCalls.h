// Puts calls of the library among a model's ops. Each takes and gives the model's shapes, and
// reshapes to what the library wants.
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::ttnn {

using stablehlo::Tensor;

/// In i32, without the last axis. A NaN counts as the largest. `x` has a stored type.
Tensor callArgmax(Tensor x);

/// The positions (ui32) that sort the last axis of a finite f32 tensor, stably.
Tensor callArgsort(Tensor keys);

/// The elements at such positions.
Tensor callTakeAlong(Tensor x, Tensor positions);

/// Over the last axis, without a weight. Unless it `isCentred`, it is an RMS norm.
Tensor callLayerNorm(Tensor x, float epsilon, bool isCentred);

/// Channels last, without a weight. Null if the library takes no such norm.
Tensor callGroupNorm(Tensor x, int64_t images, int64_t groups, float epsilon);

/// On bf16 [N, heads, positions, features]. Null if that does not fit the cores. `isVisible` is
/// null or booleans [1, heads or 1, queries, keys], and a query that sees no key gives zeros.
Tensor callAttention(Tensor query, Tensor key, Tensor value, Tensor isVisible, float scale,
                     bool isCausal);

/// Repeats along any axes but the last. Null if that is too long for a core.
Tensor callUpsample(Tensor x, llvm::ArrayRef<int64_t> factors);

/// `x`, of 64-bit integers, or an error that names `subject` if any element of `hasWrapped` is
/// true.
Tensor callGuard(Tensor x, Tensor hasWrapped, llvm::StringRef subject);

/// For the result of `callArgmax` or `callArgsort` before its conversions: the length of the axis.
std::optional<int64_t> boundOfPositions(mlir::Operation *op);

} // namespace faltung::ttnn
