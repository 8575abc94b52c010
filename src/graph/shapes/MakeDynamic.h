#pragma once

#include "graph/shapes/SizeFormulas.h"

namespace faltung::graph {

/// What differs between samples, and no dynamic op can follow.
struct Obstacle {
  /// Such as "its padding changes".
  std::string what;
  /// In each sample.
  llvm::SmallVector<mlir::Attribute> values;
};

/// Makes `op` stand for all of `peers`, which are that op in each sample. Its results get `?` where
/// theirs differ, and an op that is told its sizes is replaced by its twin, which takes them as
/// operands. `formulas` must build before `op`.
std::optional<Obstacle> makeDynamic(mlir::Operation *op, llvm::ArrayRef<mlir::Operation *> peers,
                                    SizeFormulas &formulas);

} // namespace faltung::graph
