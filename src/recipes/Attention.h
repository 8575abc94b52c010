#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::recipes {

/// The scores on their way, in the type that they are computed in.
struct AttentionSteps {
  stablehlo::Tensor scaled, capped, masked, weights;
};

struct AttentionOptions {
  /// Null, or broadcasts to the scores: booleans that say which count, or numbers that are added.
  /// A query for which none counts gives zeros.
  stablehlo::Tensor mask;
  /// Whether query `i` sees only the keys up to `i`.
  bool isCausal = false;
  /// By default 1 / sqrt(features).
  std::optional<double> scale;
  /// If not 0, a score becomes cap · tanh(score / cap) before it is masked.
  double cap = 0;
  /// Filled in, unless it is null.
  AttentionSteps *steps = nullptr;
};

/// softmax(scale · query · keyᵀ) · value, computed in at least f32, with the type of `query`.
///
/// The last two axes of each operand are positions and features, and those before them broadcast.
/// The third from the end counts heads: with fewer in `key` or `value`, each serves a run of the
/// query's.
stablehlo::Tensor attention(stablehlo::Tensor query, stablehlo::Tensor key, stablehlo::Tensor value,
                            const AttentionOptions &options);

} // namespace faltung::recipes
