#include "Digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

faltung::python::Digest faltung::python::FALTUNG_DIGEST_FUNCTION(const void *data, size_t size) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(data, size));
  return __builtin_bit_cast(Digest, canonical);
}
