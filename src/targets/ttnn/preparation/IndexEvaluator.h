#pragma once

#include "stablehlo/Attributes.h"

#include "mlir/IR/Value.h"

namespace faltung::ttnn {

/// Computes the index arithmetic that front ends leave in the graph, such as an iota with its
/// negative entries wrapped around.
class IndexEvaluator {
public:
  /// Empty if they are not known.
  using Numbers = std::vector<int64_t>;

  Numbers evaluate(mlir::Value x, int depth = 0);

  static bool holds(stablehlo::ComparisonDirection direction, int64_t a, int64_t b);

private:
  llvm::DenseMap<mlir::Value, Numbers> known;
};

} // namespace faltung::ttnn
