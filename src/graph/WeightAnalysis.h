#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::graph {

/// Whether a function's argument has the `faltung.argument_type` `parameter` or `constant`.
bool isWeightArgument(mlir::BlockArgument argument);

/// Finds the values that are the same in every call: weight arguments, and the results of pure ops
/// that depend on nothing else, in loops and branches too. It knows ops of any dialect by what they
/// read, as operands or from inside their regions. Calls must have been inlined.
class WeightAnalysis {
public:
  /// `root` is a function or a module. With `admits`, no other op's results count as weights.
  explicit WeightAnalysis(mlir::Operation *root,
                          llvm::function_ref<bool(mlir::Operation *)> admits = {});

  bool isWeight(mlir::Value value) const { return weights.contains(value); }
  /// Whether all that the region reads from outside is weights.
  bool readsOnlyWeights(mlir::Region &region) const;
  /// The ops whose results are weights, in order. None of them is inside another.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }

private:
  void visit(mlir::Region &region, llvm::function_ref<bool(mlir::Operation *)> admits);

  llvm::DenseSet<mlir::Value> weights;
  llvm::SmallVector<mlir::Operation *> ops;
};

} // namespace faltung::graph
