#pragma once

#include "mlir/IR/Builders.h"

#include <string>

namespace faltung::cpu {

struct CpuDescription;

/// What the body of a kernel function is given.
struct KernelFrame {
  /// Which task to do: an index below `KernelLaunch::tasks`.
  mlir::Value task;
  /// The worker's own `memref<?xi8>`, aligned to 64 bytes and not initialised.
  mlir::Value scratch;
  /// A flat `memref<NxT>` for each result of the op and each tensor that it takes or captures, with
  /// i8 standing for i1. Operands that it overwrites need no entry, and their results hold
  /// them already.
  llvm::DenseMap<mlir::Value, mlir::Value> buffers;
};

struct KernelLaunch {
  int64_t tasks = 0;
  int64_t scratchBytes = 0;
  /// For people: "map", "direct 6x64", "winograd 2x4x4 6x64".
  std::string algorithm;
  /// Of the convolution or matrix product, counted as if done directly; zero for other kernels.
  int64_t flops = 0;
};

/// Emits, at the builder's insertion point, the code for one task of a kernel op. The op is left as
/// it is, and the new code does not refer to it.
mlir::FailureOr<KernelLaunch> generateKernel(mlir::OpBuilder &builder, mlir::Operation *op,
                                             const KernelFrame &frame, const CpuDescription &cpu);

} // namespace faltung::cpu
