// Exporters compute shapes with ordinary ops. Each rule builds StableHLO as for any tensor, and
// where a number must be known, this runs that StableHLO. So no op needs a second rule for folding.
#pragma once

#include "onnx/import/WeightArguments.h"

namespace faltung::onnx::reading {

/// A tensor's elements, in row-major order.
using Numbers = std::vector<stablehlo::Number>;

/// Of each tensor on the way to a known one.
inline constexpr int64_t maxKnownElements = 1 << 16;

class Evaluator {
public:
  /// What a value depends on. Each includes those before it.
  enum class Source : uint8_t { Constants, Weights, Inputs };

  explicit Evaluator(WeightArguments &weights) : weights(weights) {}

  Source sourceOf(mlir::Value value);
  /// Null if it depends on inputs, or on ops that shapes are not computed with. The weights that it
  /// depends on are frozen.
  std::shared_ptr<const Numbers> evaluate(mlir::Value value);
  /// Must follow the erasing of any op.
  void forget();

private:
  std::shared_ptr<const Numbers> evaluateOne(mlir::Value value);

  WeightArguments &weights;
  llvm::DenseMap<mlir::Value, Source> sources;
  llvm::DenseMap<mlir::Value, std::shared_ptr<const Numbers>> results;
  int64_t heldElements = 0;
};

/// The numbers must be values of the type, as those of `Evaluator` are.
stablehlo::Tensor constantOf(stablehlo::TensorBuilder &b, const Numbers &numbers,
                             mlir::RankedTensorType type);

/// The result of `op` from its operands. Nothing for an op that shapes are not computed with, or a
/// result that StableHLO leaves open.
std::optional<Numbers> evaluateOp(mlir::Operation *op, llvm::ArrayRef<const Numbers *> operands);

/// The same for one element of an elementwise op.
std::optional<stablehlo::Number> evaluateElement(mlir::Operation *op,
                                                 llvm::ArrayRef<stablehlo::Number> operands);

} // namespace faltung::onnx::reading
