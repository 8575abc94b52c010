#pragma once

#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {

/// The scratch memory of a convolution's task, in elements. It is laid out for the plan's usual
/// block and more, so that one kernel takes blocks of many shapes.
struct ScratchRoom {
  explicit ScratchRoom(const ConvLayout &usual);

  /// Whether the kernel for the usual block can take this one, and so any that is smaller.
  bool holds(const ConvLayout &layout) const;

  int64_t rows;
  int64_t patchPositions;
  int64_t gridPositions;
  std::optional<int64_t> rowStride;

  /// The distance between the channels of a position in the grid.
  int64_t channelPitch = 1;
  /// The size of one point's share of the transformed input and of the sums.
  int64_t gridPlane;
  int64_t sumPlane;
  /// The distances between the sums of neighbouring rows, and of neighbouring panels. Winograd
  /// keeps the sums of a panel together, since it comes back to them from far away.
  int64_t sumPitch;
  int64_t panelSums;
};

} // namespace faltung::cpu
