#include "support/BuildIdentity.h"

#include "faltung/runtime.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <link.h>

namespace faltung {
namespace {

/// The notes, and so the linker's build ID, of the binary that holds `address`.
std::string notesOfBinaryAt(uintptr_t address) {
  struct Search {
    uintptr_t address;
    std::string notes;
  } search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info *binary, size_t, void *pointer) {
        auto &search = *static_cast<Search *>(pointer);
        llvm::ArrayRef segments(binary->dlpi_phdr, binary->dlpi_phnum);
        if (llvm::none_of(segments, [&](const auto &segment) {
              return search.address - (binary->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
            }))
          return 0;
        for (const auto &segment : segments)
          if (segment.p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            search.notes.append(reinterpret_cast<const char *>(binary->dlpi_addr + segment.p_vaddr),
                                segment.p_memsz);
        return 1;
      },
      &search);
  return search.notes;
}

} // namespace

const std::string &identifyBuild() {
  static const std::string identity =
      faltung_version() + notesOfBinaryAt(reinterpret_cast<uintptr_t>(&identifyBuild)) +
      notesOfBinaryAt(reinterpret_cast<uintptr_t>(&llvm::llvm_unreachable_internal));
  return identity;
}

} // namespace faltung
