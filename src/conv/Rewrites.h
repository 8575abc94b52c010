#pragma once

#include "conv/Features.h"
#include "conv/Layer.h"

#include <functional>

namespace faltung::conv {

/// Computes a convolution from simpler ones, or from none. Each has its own file in rewrites/.
struct Rewrite {
  llvm::StringLiteral flag;
  llvm::StringLiteral summary;
  /// What other rewrites must remove first.
  Features obstacles = Features::None;
  /// If set, `apply` gets its layer as [b, 0, ..., f] x [0, ..., i, o] -> [b, 0, ..., f].
  bool needsChannelsLast = false;
  /// Gives the layer's result. The layer has static shapes and is not empty.
  std::function<mlir::Value(TensorBuilder &, Layer)> apply;
};

Rewrite foldEmpty();
Rewrite removeBatchGroups();
Rewrite removeReversal();
Rewrite removeInputDilation();
Rewrite removeNegativePadding();
Rewrite removeFilterDilation();
Rewrite removeStride();
Rewrite removePadding();
Rewrite removeAsymmetricPadding();
Rewrite removeFeatureGroups();
Rewrite splitOuterAxis();
Rewrite framesToBatch();
Rewrite splitOuterPhases();
Rewrite stackOuterTaps();
Rewrite addUnitAxis();
Rewrite changeLayouts(const Layouts &layouts);
Rewrite patchesToMatmul();
Rewrite im2col();

/// Whether no input element lies in two windows: along each axis, the window is one element or is
/// as long as the stride. `patchesToMatmul` needs this.
bool hasDisjointPatches(const Layer &layer);

/// Whether the outer axis has several taps, on an undilated input in one group. `stackOuterTaps`
/// needs this.
bool hasStackableTaps(const Layer &layer);

/// The rewrite for the first feature of a set, in an order in which removal comes to an end.
Rewrite removeFirstOf(Features features);

} // namespace faltung::conv
