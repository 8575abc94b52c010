#pragma once

#include "llvm/ADT/Twine.h"

#include <source_location>

namespace faltung {
namespace detail {
[[noreturn]] void failInvariant(const llvm::Twine &statement, std::source_location place);
} // namespace detail

/// Checks what the compiler itself must have made true, in every build:
///
///   invariant(block > 0, "a block holds at least one position");
///
/// If it does not hold, the compilation ends as an internal error and the host lives on. A fault of
/// the model or of an option is a diagnostic, never an invariant.
template <typename Condition>
void invariant(const Condition &holds, const llvm::Twine &statement,
               std::source_location place = std::source_location::current()) {
  if (!holds) [[unlikely]]
    detail::failInvariant(statement, place);
}

} // namespace faltung
