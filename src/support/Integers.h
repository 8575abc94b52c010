#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>
#include <cstdint>

namespace faltung {

/// Stands for any size or index that is too large to matter. Adding a real one cannot overflow.
inline constexpr int64_t unbounded = int64_t{1} << 62;

inline int64_t saturate(__int128 value) {
  return static_cast<int64_t>(std::clamp<__int128>(value, -unbounded, unbounded));
}

/// Saturates.
inline int64_t productOf(llvm::ArrayRef<int64_t> values) {
  int64_t product = 1;
  for (int64_t value : values)
    product = saturate(static_cast<__int128>(product) * value);
  return product;
}

inline int64_t divideUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
inline int64_t roundUp(int64_t value, int64_t step) { return divideUp(value, step) * step; }

} // namespace faltung
