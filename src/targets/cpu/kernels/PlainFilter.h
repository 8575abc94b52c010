#pragma once

#include "targets/cpu/kernels/TransformTile.h"

namespace faltung::cpu {

/// The taps of one input channel in Winograd's plain filter, each a row of one panel's columns.
/// Panels and channels are counted over all blocks.
inline StridedView viewPlainFilter(KernelBuilder &kernel, const ConvLayout &layout,
                                   mlir::Value packed, Index filter, Index panel, Index channel) {
  Index row = (filter * layout.allPanels + panel) * layout.inputChannels + channel;
  return StridedView::dense(kernel, packed, layout.collect(&AxisLayout::window),
                            layout.plan.columns)
      .movedBy(row * layout.plainRow + layout.plainOffset);
}

} // namespace faltung::cpu
