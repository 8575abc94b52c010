#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

#include "targets/cpu/schedule/HostDialect.h.inc"
#include "targets/cpu/schedule/HostEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "targets/cpu/schedule/HostAttrs.h.inc"

#define GET_OP_CLASSES
#include "targets/cpu/schedule/HostOps.h.inc"

namespace faltung::cpu::host {

/// Marks a kernel function. It is a unit until the kernel is generated, and then a dictionary:
/// see `KernelSummary`.
inline constexpr llvm::StringLiteral kernelAttributeName = "host.kernel";
/// On a host function: the bytes of its arena.
inline constexpr llvm::StringLiteral arenaAttributeName = "host.arena";
/// On the module: the bytes of the prepared block, and the number of the entry's arguments.
inline constexpr llvm::StringLiteral preparedAttributeName = "host.prepared";
inline constexpr llvm::StringLiteral argumentsAttributeName = "host.arguments";

/// What a dispatch needs to know of a generated kernel, and what people are told.
struct KernelSummary {
  int64_t tasks = 0;
  int64_t scratchBytes = 0;
  int64_t flops = 0;
  std::string name;
  std::string algorithm;

  static KernelSummary readFrom(mlir::Operation *kernel);
  void attachTo(mlir::Operation *kernel) const;
};

} // namespace faltung::cpu::host
