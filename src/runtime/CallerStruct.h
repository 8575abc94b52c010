#pragma once

#include "runtime/Error.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace faltung::runtime {

/// Reads a struct of the C API that starts with its `struct_size`, whichever release's header the
/// caller was built with. Fields that its struct lacks keep their `defaults`, as all do if it is
/// null. Fields that this release lacks must be zero, since a wish is never silently ignored.
///
/// So a new field goes after the padding that ends the struct, and leaves none of its own.
template <typename Struct>
Struct readCallerStruct(const Struct *given, Struct defaults, const std::string &typeName) {
  constexpr size_t largestPlausibleSize = 4096;
  if (!given)
    return defaults;
  size_t size = given->struct_size;
  if (size == 0 || size % alignof(Struct) != 0 || size > largestPlausibleSize)
    throw Error("the struct_size of a " + typeName + " cannot be " + std::to_string(size) +
                "; start from its initialiser");
  std::string_view bytes(reinterpret_cast<const char *>(given), size);
  if (bytes.find_first_not_of('\0', sizeof(Struct)) != std::string_view::npos)
    throw Error("a " + typeName + " sets a field that needs a newer release of Faltung");
  std::memcpy(&defaults, given, std::min(size, sizeof(Struct)));
  return defaults;
}

} // namespace faltung::runtime
