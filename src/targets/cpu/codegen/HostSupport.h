// The part of the host functions that is the same in every image.
//
// A run of dispatches is a range of the table `@host.steps`, which `@host.run_steps` walks, so a
// long model costs LLVM no more than a short one. Each step is these 64-bit words:
//
//   kernel, tasks, layer, buffer count, then the space and the number of each buffer's place
//
// `@host.kernels` holds the kernels' addresses, and `@host.constants` is the block of constants.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// Adds these functions to `module`:
///
///   ptr @host.locate(ptr frame, i64 space, i64 number)
///   void @host.run_steps(ptr host, ptr frame, i64 begin, i64 end, i64 mostBuffers)
///   i32 @host.poll(ptr host)
mlir::LogicalResult addHostSupport(mlir::ModuleOp module);

} // namespace faltung::cpu
