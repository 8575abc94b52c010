#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Makes the zeros that a pad puts around a convolution's input the convolution's own padding:
///
///   %p = pad %x, 0, low = [0, 0, 2], high = [0, 0, 0]
///   %y = convolution(%p, %w)                            =>  convolution(%x, %w) pad = [[2, 0]]
///
/// Convolutions are changed in place. Pads stay, for their other users or for `simplify` to erase.
mlir::LogicalResult foldPadding(mlir::ModuleOp module);

} // namespace faltung::graph
