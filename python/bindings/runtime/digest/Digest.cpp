#include "Digest.h"

namespace faltung::python {

Digest digestOf(const void *data, size_t size) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f"))
    return digestWithAvx512(data, size);
  if (__builtin_cpu_supports("avx2"))
    return digestWithAvx2(data, size);
#endif
  return digestWithBaseline(data, size);
}

} // namespace faltung::python
