#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::graph {

/// Gives a gather a constant table where it computes a vector of indices from iotas and numbers, as
/// JAX's resizing does. Only a constant shows which rows a slab reads (Tables.h). Leaves unused
/// ops.
void foldIndices(mlir::func::FuncOp entry);

} // namespace faltung::graph
