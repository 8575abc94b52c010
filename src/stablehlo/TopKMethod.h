#pragma once

#include "llvm/ADT/StringSwitch.h"

#include <optional>

namespace faltung::stablehlo {

/// An attribute of `chlo.top_k` that names the algorithm whose order of equal elements is wanted.
/// Without it, they keep the order that they had.
constexpr llvm::StringLiteral topKMethodAttribute = "faltung.method";

/// Each is named for the algorithm of GCC's C++ library that it agrees with.
enum class TopKMethod : uint8_t {
  Sort,
  PartialSort,
  /// Leaves the elements before the last one unsorted.
  NthElement,
  NthElementThenSort,
};

inline std::optional<TopKMethod> parseTopKMethod(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<TopKMethod>>(name)
      .Case("sort", TopKMethod::Sort)
      .Case("partial_sort", TopKMethod::PartialSort)
      .Case("nth_element", TopKMethod::NthElement)
      .Case("nth_element_then_sort", TopKMethod::NthElementThenSort)
      .Default(std::nullopt);
}

} // namespace faltung::stablehlo
