#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Joins neighbouring axes that have no window, so that they block well. Then swaps the operands of
/// a matrix product where that makes the filter the one that changes less often: a weight, or a
/// value from outside the loop. The filter is packed, and that then happens less often too.
/// A product with totals is not swapped, since that would transpose them.
///
/// Run it before layouts are assigned.
mlir::LogicalResult orientProducts(mlir::ModuleOp module);

/// The outermost loop around the region's op in which nothing that the region reads changes, or
/// else that op itself.
mlir::Operation *findInvariantScope(mlir::Region &region);

} // namespace faltung::kernel
