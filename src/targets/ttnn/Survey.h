// What a user should know about a program: where it loses precision, and what memory it needs.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace faltung::ttnn {

/// Gives a note for each 64-bit type in a module of StableHLO, but for the indices of its loops.
mlir::LogicalResult noteNarrowedTypes(mlir::ModuleOp module);

/// Gives a note if a lowered function needs more DRAM than is safe on one of its chips.
void noteExcessMemory(mlir::func::FuncOp function);

/// Lines on a lowered module's largest tiled tensor, and on those that tiling more than doubles.
std::vector<std::string> summarizeTiling(mlir::ModuleOp module);

/// A line on what a lowered function needs of the device.
std::string summarizeMemory(mlir::func::FuncOp function);

} // namespace faltung::ttnn
