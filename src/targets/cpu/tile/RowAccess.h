// Reads and writes one row of a tile with the cheapest vector op that its stride and bounds allow.
#pragma once

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

#include <optional>

namespace faltung::tile {

struct RowAccess {
  mlir::Value buffer;
  mlir::Value offset;
  mlir::VectorType type;
  /// In elements. `dynamicStride` is used only where the stride is not known.
  std::optional<int64_t> stride;
  mlir::Value dynamicStride;
  /// The row is accessed only if `row < validRows`. Each bound may be null.
  int64_t row = 0;
  mlir::Value validRows;
  mlir::Value validColumns;
  /// Without masked instructions, a whole row takes a branch around the masked access.
  bool hasMaskedMemoryOps = false;
};

mlir::Value loadRow(mlir::OpBuilder &builder, mlir::Location loc, const RowAccess &access);

/// Each element with the next one in memory, as an i32.
mlir::Value loadPairs(mlir::OpBuilder &builder, mlir::Location loc, const RowAccess &access);

void storeRow(mlir::OpBuilder &builder, mlir::Location loc, const RowAccess &access,
              mlir::Value value);

} // namespace faltung::tile
