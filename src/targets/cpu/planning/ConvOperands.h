// How the input and the result of a convolution lie in memory.
#pragma once

#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace faltung::cpu {

/// Which elements are neighbours in memory.
enum class MemoryOrder : uint8_t { ChannelsLast, PositionsLast, Other };

/// Goes by the largest tensor that the input region reads.
MemoryOrder findInputOrder(kernel::ConvOp conv);
MemoryOrder findResultOrder(kernel::ConvOp conv);

/// An input that products can read where it is: its region only picks an element of the sum's
/// type, channels are contiguous, and no window reaches into padding. It may be a slice that starts
/// anywhere.
struct PlainInput {
  mlir::tensor::ExtractOp read;
  llvm::SmallVector<int64_t> axisStrides;
  int64_t groupStride = 0;
};

std::optional<PlainInput> findPlainInput(kernel::ConvOp conv);

} // namespace faltung::cpu
