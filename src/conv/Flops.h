#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::conv {

/// The FLOPs of the convolutions, matrix products and `reduce_window`s with static shapes in
/// `root`, each counted where it is written, once for each step of streaming. Every tap counts,
/// also on padding and on the holes of a dilated input, since a back end may well multiply them.
double flopsOf(mlir::Operation *root);

} // namespace faltung::conv
