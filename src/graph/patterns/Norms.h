// Recognises norms and softmax at their last op, as recipes and JAX's libraries spell them out.
#pragma once

#include "graph/patterns/Patterns.h"

namespace faltung::graph::patterns {

/// `x`, less its mean if it is centred, over the root of its mean square and `epsilon`.
struct Standardized {
  mlir::Value x;
  /// The marked ones share their statistics. There is at least one.
  Runs runs;
  float epsilon = 0;
  bool isCentred = true;
  /// Flax multiplies the inverse root by the norm's scale first. Null otherwise.
  mlir::Value scale;

  static std::optional<Standardized> of(mlir::Value y);
};

struct Softmax {
  mlir::Value x;
  /// One is marked.
  Runs runs;
  bool isLogarithm = false;

  static std::optional<Softmax> of(mlir::Value y);
};

} // namespace faltung::graph::patterns
