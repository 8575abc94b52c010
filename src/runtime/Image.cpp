#include "runtime/Image.h"

#include "runtime/Error.h"
#include "runtime/FileDescriptor.h"
#include "runtime/ForkDelay.h"
#include "runtime/Imports.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <sys/mman.h>

namespace faltung::runtime {
namespace {

/// The dynamic loader takes two libraries with one path for the same, and descriptors are used
/// again. So the path spells a serial number, in components that change nothing. The address
/// stands for this copy of the runtime, of which a process may have several.
std::string uniquePathOf(const FileDescriptor &file) {
  static std::atomic<uint64_t> serial{0};
  std::string path = "/proc/self/fd/";
  for (uint64_t number : {serial++, uint64_t{reinterpret_cast<uintptr_t>(&serial)}})
    for (int bit = 0; bit < 48; ++bit)
      path += number >> bit & 1 ? "./" : "/";
  return path + std::to_string(file.get());
}

void *openLibrary(const std::string &image) {
  FileDescriptor file(memfd_create("faltung-model", MFD_CLOEXEC));
  if (!file)
    throw Error::fromErrno("cannot load the model's code", errno);
  file.write(image, "the model's code");
  std::string path = uniquePathOf(file);
  ForkDelay delay;
  if (void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
    return library;
  std::string reason = dlerror();
  if (reason.starts_with(path))
    reason.erase(0, path.size() + 2);
  throw Error("cannot load the model's code through /proc/self/fd: " + reason);
}

int closeLibrary(void *library) {
  ForkDelay delay;
  return dlclose(library);
}

} // namespace

Image::Image(const CodeVariant &variant) : library(nullptr, closeLibrary) {
  std::span<void *const> imports = importTable();
  if (variant.abiVersion > FALTUNG_ABI_VERSION || variant.importCount > imports.size())
    throw Error("the model's code was made by a newer release of Faltung; update the runtime");
  library.reset(openLibrary(variant.image));

  prepare = reinterpret_cast<FaltungEntry>(dlsym(library.get(), FALTUNG_PREPARE_SYMBOL));
  run = reinterpret_cast<FaltungEntry>(dlsym(library.get(), FALTUNG_RUN_SYMBOL));
  auto *table = static_cast<void **>(dlsym(library.get(), FALTUNG_IMPORTS_SYMBOL));
  if (!run || (variant.importCount > 0 && !table))
    throw Error(std::string("the model's code lacks the symbol ") +
                (run ? FALTUNG_IMPORTS_SYMBOL : FALTUNG_RUN_SYMBOL));
  std::copy_n(imports.begin(), variant.importCount, table);
}

} // namespace faltung::runtime
