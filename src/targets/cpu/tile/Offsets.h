#pragma once

#include "mlir/IR/Builders.h"

namespace faltung::tile {

/// Index arithmetic that folds constants and keeps a constant term outermost. The addresses of a
/// tile's pieces then share one register and differ only in their displacements.
mlir::Value addOffset(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value a, mlir::Value b);
mlir::Value addOffset(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value a, int64_t b);
mlir::Value scaleOffset(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value a, mlir::Value b);

} // namespace faltung::tile
