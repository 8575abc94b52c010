#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace faltung {

/// The memory that a lowered module needs, in bytes.
struct Footprint {
  int64_t inputsAndResults = 0;
  /// In the form in which calls read them.
  int64_t weights = 0;
  /// Whatever else no length changes, such as code.
  int64_t overhead = 0;
  /// The tensors in between, which is all that streaming shrinks.
  int64_t working = 0;
  /// The most that is in use at once: the sum of the four, or more while weights are prepared.
  int64_t peak = 0;
  /// How much smaller `weights` could be with slower code.
  int64_t spareWeights = 0;
};

/// On a module that is about to be lowered: how many bytes of `spareWeights` to do without.
inline constexpr llvm::StringLiteral saveAttributeName = "faltung.save_weight_bytes";

} // namespace faltung
