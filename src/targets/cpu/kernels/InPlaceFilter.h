#pragma once

#include "targets/cpu/kernels/ConvTask.h"

namespace faltung::cpu {

/// The filter of a plan that reads it where the model has it (`hasPlainFilter`). Each output
/// channel's weights lie together there, so they are transposed into the plain form piece by piece.
class InPlaceFilter {
public:
  InPlaceFilter(KernelBuilder &kernel, const ConvLayout &layout, mlir::Region &region);

  /// Gives the plain form, in scratch memory, of `columns` output channels and `channels` input
  /// channels, of which there are at most `mostChannels`. All are whole vectors. The view has the
  /// taps of the first input channel, and the next one follows them.
  StridedView fetch(Index group, Index output, int64_t columns, Index input, Index channels,
                    int64_t mostChannels) const;
  /// What the products of one point prefetch of a panel's block of input channels. They have
  /// `rowTiles` register tiles, and seldom fewer than `fewRowTiles`.
  llvm::SmallVector<PrefetchSpan> spanPart(Index group, Index output, Index input, Index point,
                                           Index rowTiles, int64_t fewRowTiles) const;

private:
  std::pair<mlir::Value, Index> locate(Index group, Index output, Index input) const;

  KernelBuilder &kernel;
  const ConvLayout &layout;
  mlir::Region &region;
  int64_t window;
};

} // namespace faltung::cpu
