#include "runtime/FileBlock.h"

#include "runtime/Error.h"
#include "runtime/FileDescriptor.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>

namespace faltung::runtime {

FileBlock::FileBlock(int64_t size) : size(size) {
  if (size == 0)
    return;
  const char *given = secure_getenv("TMPDIR");
  std::string folder = given && *given ? given : "/tmp";
  FileDescriptor file(open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (int code = file ? posix_fallocate(file.get(), 0, size) : errno)
    throw Error::fromErrno("cannot make a temporary file in " + folder, code);
  void *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapping == MAP_FAILED)
    throw Error::fromErrno("cannot map a temporary file in " + folder, errno);
  start = static_cast<std::byte *>(mapping);
}

FileBlock::~FileBlock() {
  if (start)
    munmap(start, size);
}

void FileBlock::releasePages() const { madvise(start, size, MADV_DONTNEED); }

} // namespace faltung::runtime
