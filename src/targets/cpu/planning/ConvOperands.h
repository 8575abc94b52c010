// How the input and the result of a convolution lie in memory.
#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// Which elements are neighbours in memory.
enum class MemoryOrder : uint8_t { ChannelsLast, PositionsLast, Other };

/// Goes by the largest tensor that the input region reads.
MemoryOrder findInputOrder(kernel::ConvOp conv);
MemoryOrder findResultOrder(kernel::ConvOp conv);

/// Whether each window is one element of the input, and none is padding.
bool isPointwise(kernel::GeometryAttr geometry);

/// The type of the weights, if they are half floats that the products can widen.
mlir::Type findHalfType(kernel::ConvOp conv);

/// Whether both factors are bf16, the sums f32, and the input channels even in number.
bool canPairChannels(kernel::ConvOp conv);

/// Whether products can read the input where it is: its region only picks an element, at strides
/// that are even, channels are contiguous, and no window reaches into padding. It may be a slice
/// that starts anywhere. It has the sum's type, unless it can be read in pairs.
bool hasPlainInput(kernel::ConvOp conv);

/// Whether a filter region only picks a float from a tensor in which each output channel has its
/// weights by input channel and then by tap, as PyTorch does.
bool hasPlainFilter(mlir::Region &region, kernel::GeometryAttr geometry);

/// The `InputPattern` of each axis. Equal pairs count if windows of even outputs start on the
/// second of one. It is empty if no axis has any.
llvm::SmallVector<int64_t, 4> findPatterns(kernel::ConvOp conv);

/// How far the last window reaches past the end of the input.
int64_t findOverhang(kernel::AxisAttr axis);

} // namespace faltung::cpu
