#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// What a program may use of a chip, as the files in chips/ give it.
struct Chip {
  std::string name;
  /// The grid of the cores that compute.
  int64_t columns = 0, rows = 0;
  /// The bytes of a core's own memory (L1) that are free once the device is open.
  int64_t coreMemory = 0;
  int64_t dram = 0;

  int64_t cores() const { return columns * rows; }
  /// The library keeps small tables between large tensors, which cuts up the DRAM that is free.
  int64_t safeDram() const { return dram / 3 * 2; }
  /// The bytes of the longest row that ops on row-major tensors take. They hold up to eight rows in
  /// a core's memory, beside other buffers.
  int64_t longestRow() const { return coreMemory / 10; }
};

using Chips = llvm::SmallVector<Chip, 3>;

/// The attribute of a module that says which chips its ops must fit, all of them.
inline constexpr llvm::StringLiteral chipsAttributeName = "ttnn.chips";

/// Sets it. Each entry is the name of a built-in chip, or a file. Reports those that are neither.
mlir::LogicalResult chooseChips(mlir::ModuleOp module, llvm::ArrayRef<std::string> namesOrPaths);

/// The chips of the module around `op`. Without the attribute, all that are built in.
Chips chipsOf(mlir::Operation *op);

/// A chip with the least of everything that those have.
Chip smallestOf(const Chips &chips);

} // namespace faltung::ttnn
