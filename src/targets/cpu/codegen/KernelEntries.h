// The runtime calls a kernel through its *entry*, a function of the type `FaltungKernel`.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace faltung::cpu {

/// Lists on each kernel, as `host.aliased`, the buffers that some dispatch gives twice, as for a
/// result over its input. A kernel's code then depends on nothing outside its function.
mlir::LogicalResult markAliasedBuffers(mlir::ModuleOp module);

/// Gives the name of the entry for the kernel called `kernel`, and declares it if need be.
mlir::StringAttr declareEntry(mlir::SymbolTable &symbols, llvm::StringRef kernel);

/// Defines the entry of each kernel, and tells LLVM what holds for the kernel's parameters. Needs
/// the LLVM dialect and `markAliasedBuffers`.
mlir::LogicalResult addEntries(mlir::ModuleOp module);

} // namespace faltung::cpu
