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
/// On a host function that keeps tensors in a file: the bytes of that.
inline constexpr llvm::StringLiteral fileAttributeName = "host.file";
/// On a dispatch that does not run once in a call: how often it does.
inline constexpr llvm::StringLiteral timesAttributeName = "host.times";
/// On the module of a step that has a state: the bytes of that.
inline constexpr llvm::StringLiteral stateAttributeName = "host.state";
/// On the module: the bytes of all prepared pieces, and the number of the entry's arguments that
/// are not in the state.
inline constexpr llvm::StringLiteral preparedAttributeName = "host.prepared";
inline constexpr llvm::StringLiteral argumentsAttributeName = "host.arguments";

/// The value of an attribute above that counts bytes, or 0 if `op` lacks it.
inline int64_t getBlockBytes(mlir::Operation *op, llvm::StringRef name) {
  auto bytes = op->getAttrOfType<mlir::IntegerAttr>(name);
  return bytes ? bytes.getInt() : 0;
}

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
