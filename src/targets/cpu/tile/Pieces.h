#pragma once

#include "targets/cpu/tile/PartConversion.h"
#include "targets/cpu/tile/SplitAnalysis.h"
#include "targets/cpu/tile/TileFlow.h"

namespace faltung::tile {

/// A rectangle within a tile or vector.
struct Box {
  int64_t row, column, rows, columns;

  /// The tile or vector type `whole`, cut down to this box.
  mlir::Type getType(mlir::Type whole) const;
};

/// The partition of `tile-decompose`: a grid of native pieces in row-major order, the last along
/// each axis smaller where the shape is no multiple.
class Pieces : public Partition {
public:
  Pieces(mlir::Operation *root, NativeShape nativeShape)
      : columnStrides(root), shapes(analyzeSplits(root, nativeShape)) {}

  /// The shape of a full piece. A value that is not split is its own single piece.
  Shape getPieceShape(mlir::Value original) const;

  llvm::SmallVector<Box> getBoxes(mlir::Value original) const;

  /// The contents of `box`, which lies within one piece of `original`.
  mlir::Value getSlice(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value original,
                       mlir::ValueRange current, Box box) const;

  bool isSplit(mlir::Value original) const override { return shapes.contains(original); }
  llvm::SmallVector<mlir::Type> getPartTypes(mlir::Value original) const override;
  llvm::SmallVector<mlir::Value> getParts(mlir::OpBuilder &builder, mlir::Location loc,
                                          mlir::Value original, mlir::ValueRange current,
                                          mlir::Value like) const override;
  mlir::Value join(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value original,
                   mlir::ValueRange current) const override;

  const ColumnStrides columnStrides;

private:
  llvm::DenseMap<mlir::Value, Shape> shapes;
};

} // namespace faltung::tile
