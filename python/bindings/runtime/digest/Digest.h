#pragma once

#include <cstddef>

namespace faltung::python {

/// XXH3-128 with the seed 0, high byte first.
struct Digest {
  unsigned char bytes[16];
};

/// Uses the widest vectors that this CPU has.
Digest digestOf(const void *data, size_t size);

/// xxHash picks its instructions when it is compiled, so Xxh3.cpp is compiled once for each of
/// these.
Digest digestWithBaseline(const void *data, size_t size);
Digest digestWithAvx2(const void *data, size_t size);
Digest digestWithAvx512(const void *data, size_t size);

} // namespace faltung::python
