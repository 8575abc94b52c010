#pragma once

#include "targets/cpu/kernels/TransformTile.h"

namespace faltung::cpu {

/// The bits of `|value|`, as i32. They are ordered as the magnitudes are, with NaN above infinity.
mlir::Value magnitudeBits(KernelBuilder &kernel, mlir::Value value);

/// The same for its distance from the nearest whole number. Of a huge value it may be any.
mlir::Value fractionBitsOf(KernelBuilder &kernel, mlir::Value value);

/// Notes, for each output channel of one panel of a Winograd filter, its largest weight and whether
/// all its weights are whole numbers, over one block of input channels. `plain` has the first of
/// those.
void emitFilterSummary(KernelBuilder &kernel, const ConvLayout &layout, mlir::Value packed,
                       const StridedView &plain, Index filter, Index panel, Index block);

/// Whether Winograd may use `panels` panels from `firstPanel` on. It may not if a weight is huge or
/// not finite, or if a channel's weights are all whole numbers and not all zero, since such a
/// channel can give exact sums.
mlir::Value emitFilterCheck(KernelBuilder &kernel, const ConvLayout &layout, mlir::Value packed,
                            Index filter, Index firstPanel, Index panels);

/// For a plan that skips zeros or pairs channels: notes the largest weight of a panel, which is
/// numbered in the order of the packed filter. For the latter, a subnormal one counts as infinite.
void emitPanelSummary(KernelBuilder &kernel, const ConvLayout &layout, mlir::Value packed,
                      Index panel);

/// Whether those notes are finite for all panels of a slab.
mlir::Value emitSlabCheck(KernelBuilder &kernel, const ConvLayout &layout, mlir::Value packed,
                          Index slab);

} // namespace faltung::cpu
