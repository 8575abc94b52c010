// Which layers cuDNN, cuBLAS and PyTorch's attention can take, and how they are called.
#pragma once

#include "kernel/ir/KernelOps.h"

#include <optional>

namespace faltung::triton {

/// A convolution's input as a tensor of (x..., group, channel), with some of its padding.
struct PaddedInput {
  llvm::SmallVector<int64_t> extents;
  /// The zeros before the data, for each `x`.
  llvm::SmallVector<int64_t> before;

  static PaddedInput unpadded(kernel::ConvOp conv);
};

struct LibraryConv {
  PaddedInput input;
  /// If the input region only reads a tensor at even steps, no kernel has to stage it.
  struct InPlace {
    llvm::SmallVector<int64_t> strides;
    int64_t offset = 0;
  };
  std::optional<InPlace> inPlace;

  /// cuBLAS takes none of the rest, and gives its sums as (group, row, channel).
  bool isProduct = false;
  /// For at least two axes, since PyTorch has channels last for no fewer.
  llvm::SmallVector<int64_t> size, window, stride, padding, dilation;
  /// The `output_padding` of a transposed convolution.
  std::optional<llvm::SmallVector<int64_t>> extra;
};

std::optional<LibraryConv> planLibraryCall(kernel::ConvOp conv);

/// Scores that are `scale * product + mask`, where the mask is the score of a product of zero.
struct LibraryAttention {
  double scale = 1;
  bool hasMask = false;
};

std::optional<LibraryAttention> planLibraryCall(kernel::AttentionOp attention);

} // namespace faltung::triton
