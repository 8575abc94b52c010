#pragma once

#include "targets/cpu/tile/SplitAnalysis.h"

namespace faltung::tile {

/// The step between two prefetches.
inline constexpr int64_t cacheLineBytes = 64;

/// Splits the tiles marked `decompose`, and the vectors that `analyzeSplits` ties to them, into
/// pieces of the native shape. Other values stay as they are, even those of the same type.
///
/// Afterwards no tile is marked. Where a split vector meets an op that needs it whole, or the other
/// way round, `vector.insert_strided_slice` and `vector.extract_strided_slice` stand between them.
/// A marked tile that passes through a call or a function's signature is an error.
mlir::LogicalResult decomposeTiles(mlir::Operation *root, NativeShape nativeShape);

/// Splits into rows of one vector register.
mlir::LogicalResult decomposeTilesToRegisters(mlir::Operation *root, int64_t vectorBytes);

} // namespace faltung::tile
