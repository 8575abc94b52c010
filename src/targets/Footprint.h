#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace faltung {

/// The memory that a lowered module needs, in bytes.
struct Footprint {
  int64_t inputsAndResults = 0;
  /// In the form in which calls read them.
  int64_t weights = 0;
  /// Whatever else no length changes, such as code. It may be an estimate if the target has
  /// `peakOf`.
  int64_t overhead = 0;
  /// The tensors in between, which is all that streaming shrinks.
  int64_t working = 0;
  /// The most that is in use at once: the sum of the four, or more while weights are prepared.
  int64_t peak = 0;
  /// Above this peak a device's allocator may find no gap that is large enough, whatever the limit.
  int64_t safePeak = INT64_MAX;
  /// How much of the peak goes to forms of the weights that are faster than their smallest.
  int64_t spare = 0;
  /// For a target that has such forms: an estimate of a call's time, in any unit.
  double time = 0;
};

/// On a module that is about to be lowered: the most that its footprint's `spare` may be.
inline constexpr llvm::StringLiteral mostSpareAttributeName = "faltung.most_spare_bytes";
/// On a module that is about to be tuned: that may not add to its footprint.
inline constexpr llvm::StringLiteral keepsSizesAttributeName = "faltung.keeps_sizes";

} // namespace faltung
