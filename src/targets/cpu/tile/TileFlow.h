// Follows tiles from where they are created to where they are used.
#pragma once

#include "mlir/IR/Operation.h"

#include <optional>

namespace faltung::tile {

/// Reports each tile for which `matters` holds and that enters or leaves through an op that cannot
/// be seen into, such as a call. `action` completes "cannot ... a tile".
mlir::LogicalResult checkTilesAreTraceable(mlir::Operation *root, llvm::StringRef action,
                                           llvm::function_ref<bool(mlir::Value)> matters);

/// The column stride of each tile, where all the creations that can reach it agree.
class ColumnStrides {
public:
  explicit ColumnStrides(mlir::Operation *root);

  std::optional<int64_t> lookup(mlir::Value tile) const { return strides.lookup(tile); }

private:
  llvm::DenseMap<mlir::Value, std::optional<int64_t>> strides;
};

} // namespace faltung::tile
