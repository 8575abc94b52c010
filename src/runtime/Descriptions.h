// How messages and reports name things.
#pragma once

#include "runtime/Program.h"

#include <span>

namespace faltung::runtime {

/// "input", "parameter" or "constant".
std::string_view nameOf(ArgumentType type);
std::optional<ArgumentType> parseArgumentType(std::string_view name);

/// Such as "argument 1 (w)".
std::string describeArgument(const Signature &signature, size_t index);

/// Such as "1.35 GiB".
std::string describeBytes(int64_t bytes);

/// The same, but never less than `bytes` when it is read as a size.
std::string describeBytesRoundedUp(int64_t bytes);

/// Such as "a, b, c and 12 more".
std::string describeList(std::span<const std::string> items, size_t limit = 12);

/// Text from a file with its control characters escaped, and cut short if it is very long.
std::string printable(std::string_view text, size_t limit = 200);

} // namespace faltung::runtime
