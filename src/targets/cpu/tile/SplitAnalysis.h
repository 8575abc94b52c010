#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::tile {

struct Shape {
  int64_t rows = 0;
  int64_t columns = 0;
};

/// The largest piece that the hardware holds, for an element type.
using NativeShape = llvm::function_ref<Shape(mlir::Type)>;

/// Whether `type` is a tile or a two-dimensional vector.
bool isMatrix(mlir::Type type);

Shape getShape(mlir::Type matrix);

/// Decides which values are split, and returns the shape of each one's full pieces.
///
/// Values that are computed from one another, or meet at a join, form a group. A group is split,
/// all into pieces of one shape, if it holds a tile marked `decompose`, a load of one, or a value
/// stored to one. Loads of other tiles, constants and the results of unknown ops belong to no
/// group: they stay whole, and do not pass the split on to their other users.
llvm::DenseMap<mlir::Value, Shape> analyzeSplits(mlir::Operation *root, NativeShape nativeShape);

} // namespace faltung::tile
