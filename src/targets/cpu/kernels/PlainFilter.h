#pragma once

#include "targets/cpu/kernels/TransformTile.h"

namespace faltung::cpu {

/// The taps of one input channel in Winograd's plain filter, each a row of one panel's columns.
/// Panels and channels are counted over all blocks.
inline StridedView viewPlainFilter(KernelBuilder &kernel, const ConvLayout &layout,
                                   mlir::Value packed, Index filter, Index panel, Index channel) {
  auto windows = llvm::map_to_vector(
      layout.axes, [](const AxisLayout &along) { return along.taps * along.tileTaps; });
  Index row = (filter * layout.allPanels + panel) * layout.inputChannels + channel;
  return StridedView::dense(kernel, packed, windows, layout.plan.columns)
      .movedBy(row * layout.plainRow + layout.plainOffset);
}

/// Where the taps start that go into one transformed tile.
inline Index findRun(const ConvLayout &layout, const StridedView &plain,
                     llvm::ArrayRef<Index> runs) {
  llvm::SmallVector<Index> taps;
  for (auto [along, run] : llvm::zip_equal(layout.axes, runs))
    taps.push_back(run * along.tileTaps);
  return plain.at(taps);
}

} // namespace faltung::cpu
