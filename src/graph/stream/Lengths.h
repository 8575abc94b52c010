// The lengths of an open flow's tensors, for any length of its input.
#pragma once

#include "graph/stream/Slabs.h"

namespace faltung::graph {

struct Lengths {
  NodeLengths ofNodes;
  llvm::DenseMap<mlir::Value, stablehlo::Tensor> ofTracks;
  /// Whether the model takes an input of that length: whether its windows fit, and the tensors that
  /// it combines are equally long.
  stablehlo::Tensor isTaken;
};

/// The error is at an op that works only at the example's length.
mlir::FailureOr<Lengths> buildLengths(const Flow &flow, stablehlo::Tensor inputLength);

} // namespace faltung::graph
