#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Undoes the chunking with which a model saves memory in an eager framework. Where neighbouring
/// operands of a concatenation are the same computation on adjacent slices, equal or ragged, the
/// computation is applied once to the slices' union:
///
///   concatenate(f(x[0:8]), f(x[8:11]))  ->  f(x[0:11])
///
/// Every op of `f` must be separable along the chunked axis (axes/Passage.h), and no work is
/// repeated: chunks whose intermediate results have other users stay. So do chunks that keep a wide
/// hidden layer out of memory. Needs equal ops to have been merged by `simplify`, and leaves unused
/// ops for it to remove.
mlir::LogicalResult mergeChunks(mlir::ModuleOp module);

/// The same for streaming, which cuts the graph again: however much memory the merged ops would
/// take whole, and also where they reach across positions, if the chunks overlap by as much:
///
///   concatenate(convolve(x[0:8]), convolve(x[6:11]))  ->  convolve(x[0:11])    with 3 taps
///
/// It needs a simplified function, and leaves one.
void mergeAllChunks(mlir::func::FuncOp function);

} // namespace faltung::graph
