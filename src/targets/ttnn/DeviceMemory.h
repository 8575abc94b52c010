#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::ttnn {

/// The bytes of the device's DRAM that a program holds. Its inputs and results are on the host, so
/// they count only while they have a copy on the device.
struct DeviceMemory {
  /// What stays between calls: all that `prepare` leaves, and what convolutions make of it.
  int64_t weights = 0;
  /// The most that `forward` needs beside that, in any step and branch, and the tables that the
  /// library keeps for its calls.
  int64_t working = 0;
  /// Their sum, or what `prepare` needs if that is more.
  int64_t peak = 0;
  /// The op at which `working` is reached. Null if `forward` leaves the device alone.
  mlir::Operation *fullest = nullptr;

  /// For a function that has been through the pipeline (Pipeline.h).
  static DeviceMemory of(mlir::func::FuncOp function);
};

/// With the padding of its tiles or rows. 0 if it is not on the device.
int64_t deviceBytes(mlir::Value tensor);

} // namespace faltung::ttnn
