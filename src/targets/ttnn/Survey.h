#pragma once

namespace faltung::ttnn {

/// What a user should know about a lowered module.
struct Survey {
  /// The tensor that takes the most memory in tiles. Null if none is tiled.
  mlir::Value largestTiled;
  /// Of the tensors that tiling more than doubles: the largest, their number and their bytes.
  mlir::Value largestInflated;
  int64_t inflatedCount = 0;
  double inflatedBytes = 0;
  /// The casts to bf16 that the library forces.
  llvm::SmallVector<mlir::Operation *> roundings;
};

Survey survey(mlir::ModuleOp module);

double tiledBytes(mlir::Value tensor);

} // namespace faltung::ttnn
