#include "SpareMemory.h"

#include "runtime/SystemLimits.h"

#include <link.h>
#include <malloc.h>
#include <span>
#include <sys/mman.h>
#include <unistd.h>

using namespace faltung::runtime;

namespace faltung::tool {

SpareMemory::SpareMemory(const Model &model, const LoadOptions &options)
    : room((options.memoryLimit > 0 ? options.memoryLimit : usableMemoryBytes()) -
           model.memory().peak),
      roomOfCall(model.memory().peak - model.memory().peakOfPreparing) {}

Tensor SpareMemory::keepWithin(const Tensor &tensor, int64_t moreRoom) {
  // Reading less than this from a file brings in as much.
  constexpr int64_t smallestInFile = 64 << 10;
  int64_t bytes = tensor.ownsData() ? MemoryBlock::inWholePages(tensor.type().byteSize()) : 0;
  if (bytes < smallestInFile || bytes <= room + moreRoom) {
    room -= bytes;
    return tensor;
  }
  std::shared_ptr<const InputFile> file = InputFile::onDisk("a temporary file", tensor.bytes());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the type gives the size.
  return Tensor::inFile(tensor.type(), file, file->bytes().data());
}

void releaseCompilerMemory() {
  malloc_trim(0);
  // What is never written comes back from its file on demand.
  dl_iterate_phdr(
      [](dl_phdr_info *binary, size_t, void *) {
        for (const auto &segment : std::span(binary->dlpi_phdr, binary->dlpi_phnum)) {
          auto begin = static_cast<int64_t>(binary->dlpi_addr + segment.p_vaddr);
          int64_t first = roundUp(begin, getpagesize());
          int64_t pages = (begin + static_cast<int64_t>(segment.p_filesz) - first) / getpagesize();
          if (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W) && pages > 0)
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            madvise(reinterpret_cast<void *>(first), pages * getpagesize(), MADV_DONTNEED);
        }
        return 0;
      },
      nullptr);
}

} // namespace faltung::tool
