#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace faltung::kernel {

/// Each of these fills a scalar region, given its arguments, and returns what it yields.
using ElementBuilder =
    llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::Location, mlir::ValueRange)>;
using ElementsBuilder = llvm::function_ref<llvm::SmallVector<mlir::Value>(
    mlir::OpBuilder &, mlir::Location, mlir::ValueRange)>;
using UpdateBuilder = llvm::function_ref<void(mlir::OpBuilder &, mlir::Location,
                                              mlir::ValueRange point, mlir::ValueRange buffers)>;

} // namespace faltung::kernel

#include "kernel/ir/KernelDialect.h.inc"
#include "kernel/ir/KernelInterfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "kernel/ir/KernelAttrs.h.inc"

#define GET_OP_CLASSES
#include "kernel/ir/KernelOps.h.inc"

namespace faltung::kernel {

/// Whether the op becomes a kernel: a map, reduce, conv, pack_filter, attention or update.
bool isKernelOp(mlir::Operation *op);

/// The leading operands of a kernel op that its leading results overwrite: the inits of an update,
/// or the destination of a convolution.
mlir::OperandRange getOverwrittenOperands(mlir::Operation *op);

/// The extent of each index that a scalar region of a kernel op takes.
llvm::SmallVector<int64_t> getIndexExtents(mlir::Region &region);

/// The bytes that an element takes in memory. An i1 takes one.
int64_t getStorageBytes(mlir::Type elementType);

inline bool isHalfFloat(mlir::Type type) { return type.isF16() || type.isBF16(); }

} // namespace faltung::kernel
