#pragma once

#include "targets/cpu/tile/PartConversion.h"
#include "targets/cpu/tile/TileFlow.h"

namespace faltung::tile {

/// The parts of a lowered tile.
struct TileAddress {
  explicit TileAddress(mlir::ValueRange parts)
      : buffer(parts[0]), rowStride(parts[1]), columnStride(parts[2]),
        rowOffsets(parts.drop_front(3)) {}

  mlir::Value buffer, rowStride, columnStride;
  mlir::ValueRange rowOffsets;
};

/// The partition of `convert-tile-to-vector`. A two-dimensional vector becomes its rows, unless an
/// unknown op made it, and a tile becomes a `TileAddress`.
class Rows : public Partition {
public:
  Rows(mlir::Operation *root, bool hasMaskedMemoryOps);

  bool isSplit(mlir::Value original) const override { return split.contains(original); }
  llvm::SmallVector<mlir::Type> getPartTypes(mlir::Value original) const override;
  llvm::SmallVector<mlir::Value> getParts(mlir::OpBuilder &builder, mlir::Location loc,
                                          mlir::Value original, mlir::ValueRange current,
                                          mlir::Value like = {}) const override;
  mlir::Value join(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value original,
                   mlir::ValueRange current) const override;

  static mlir::VectorType getRowType(mlir::Type matrix);

  const ColumnStrides columnStrides;
  const bool hasMaskedMemoryOps;

private:
  llvm::DenseSet<mlir::Value> split;
};

} // namespace faltung::tile
