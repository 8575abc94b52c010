// Which elements one result of a resizing reads along one axis, and with what weights.
#pragma once

#include "recipes/Resize.h"

namespace faltung::recipes {

struct ResizedAxis {
  int64_t axis, length, size;
  /// 0 for size / length.
  double scale;
  /// Whether positions and weights are computed in f32.
  bool isF32;
  /// Whether this axis or another has a scale above 1, which changes the area filter of all.
  bool anyGrows;
};

/// Of neighbouring elements. One with a weight of zero is still read, and so can make a NaN.
struct Taps {
  int64_t first = 0;
  llvm::SmallVector<double, 8> weights;
  /// The largest weight, or partial sum of the weights that an element at an edge has collected.
  double peak = 0;
};

/// Whether the filter gets wider as an axis shrinks.
inline bool widens(const Resizing &resizing) {
  return resizing.antialiases || resizing.filter == ResizeFilter::Lanczos ||
         resizing.filter == ResizeFilter::Area;
}

int64_t nearestSource(const Resizing &resizing, const ResizedAxis &axis, int64_t result);

/// For every filter but the nearest. There is at least one tap, and all are within the axis.
Taps tapsOf(const Resizing &resizing, const ResizedAxis &axis, int64_t result);

} // namespace faltung::recipes
