// The functions of faltung/compiler.h that lend the compile cache to a front end.
#include "api/Handles.h"
#include "driver/CompileCache.h"

using namespace faltung;

namespace {

llvm::StringRef bytesOf(const void *data, size_t size, const char *name) {
  if (size > 0)
    runtime::requirePointer(data, name);
  return {static_cast<const char *>(data), size};
}

/// No key of a caller's can meet one of the compiler's.
std::string callersKey(const void *key, size_t size) {
  return ("front end:" + bytesOf(key, size, "key")).str();
}

} // namespace

// Neither warns of a folder that cannot be used, since the compilation that follows does.

faltung_error *faltung_cache_find(const void *key, size_t key_size, faltung_bytes **value) {
  return api::produceBytes(value, [&](const MessageSink &) {
    return CompileCache(nullptr).find(callersKey(key, key_size)).value_or("");
  });
}

faltung_error *faltung_cache_keep(const void *key, size_t key_size, const void *value,
                                  size_t size) {
  return api::catchErrors([&] {
    CompileCache(nullptr).keep(callersKey(key, key_size), bytesOf(value, size, "value"));
  });
}
