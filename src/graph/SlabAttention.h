#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

/// Computes attention in slabs of queries, so that its memory grows with the length of the sequence
/// and not with its square, and the scores stay in the cache. It applies to any large matrix
/// product that is normalised row by row and ends in a second product:
///
///     %s = dot(%q, %k)                 while (%row < rows) {
///     %p = softmax(%s)         =>        %s = dot(dynamic_slice(%q, %row), %k)
///     %y = dot(%p, %v)                   %y = dynamic_update_slice(%y, dot(softmax(%s), %v), %row)
///                                      }
///
/// Each element is computed by the same ops as before. Dynamic shapes and calls end a chain.
mlir::LogicalResult slabAttention(mlir::ModuleOp module);
/// The same, but for the chains that end in a product for which the target has a better way.
mlir::LogicalResult slabAttentionExcept(mlir::ModuleOp module,
                                        llvm::function_ref<bool(mlir::Operation *)> isLeft);

} // namespace faltung::graph
