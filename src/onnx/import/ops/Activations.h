#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// A function of floats with up to two settings. Most are ops, and recurrent layers name them too.
struct Activation {
  llvm::StringLiteral name;
  Tensor (*apply)(Tensor x, double alpha, double beta);
  /// The defaults of those that it has.
  std::optional<double> alpha = std::nullopt, beta = std::nullopt;
};

/// In any case of letters. Null if there is none.
const Activation *findActivation(llvm::StringRef name);

inline Tensor sigmoid(Tensor x) { return stablehlo::elementwise("logistic", {x}); }

} // namespace faltung::onnx::reading
