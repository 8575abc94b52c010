#pragma once

#include "graph/rank/Layout.h"

#include "mlir/IR/Operation.h"

namespace faltung::graph::rank {

/// The layout in which the next convolution or matrix product wants a value.
struct Wish {
  Layout order;
  /// The shape of a convolution's input that has the value's sizes. It is empty for a matrix
  /// product, whose wish ends at the first transpose.
  Shape home;
  /// Whether the first axis of `home` is a batch, whose factors may be in any order.
  bool hasBatch = false;

  bool isMetBy(const Layout &layout) const;
};

/// Follows each of those ops' operands back, through the ops that can work in any layout. Of
/// several wishes for a value, that of its first user counts.
llvm::DenseMap<mlir::Value, Wish> findWishes(mlir::Operation *function);

/// Elementwise ops, with those that may also take scalars.
bool isPointwise(mlir::Operation *op);

/// Whether all of an op's tensors have known shapes, and none is empty.
bool hasElements(mlir::Operation *op);

} // namespace faltung::graph::rank
