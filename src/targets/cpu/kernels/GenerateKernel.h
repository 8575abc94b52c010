#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::cpu {

/// Replaces the open op of a kernel function by its code, and gives the bytes of scratch memory
/// that this needs. The function ends in two arguments: the worker's scratch memory, aligned to 64
/// bytes and not initialised, and which task to do.
int64_t generateKernel(mlir::func::FuncOp function);

} // namespace faltung::cpu
