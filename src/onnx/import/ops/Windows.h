#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// An attribute with `count` entries of at least `least`, which is also their default.
Shape windowList(Node &node, llvm::StringRef name, size_t count, int64_t least);

/// The window that `strides`, `dilations` and `pads` give to these sizes.
stablehlo::Window explicitWindow(Node &node, llvm::ArrayRef<int64_t> sizes);

/// The same with `auto_pad`, over the axes of `x` that follow the batch and the channels.
stablehlo::Window windowOver(Node &node, Tensor x, llvm::ArrayRef<int64_t> sizes);

llvm::StringRef autoPadOf(Node &node);

/// The sizes of a convolution's window, which `kernel_shape` must not contradict.
llvm::ArrayRef<int64_t> filterSizes(Node &node, Tensor x, Tensor filter);

/// Adds a vector along the channels, if there is one, and rounds the sums to `element`.
Tensor addBias(Node &node, Tensor sums, Tensor bias, mlir::Type element);

} // namespace faltung::onnx::reading
