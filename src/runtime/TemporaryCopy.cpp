#include "runtime/TemporaryCopy.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/vfs.h>

namespace faltung::runtime {
namespace {

bool hasRoomOnDisk(const FileDescriptor &file, uint64_t size) {
  struct statfs system{};
  rlimit limit{};
  // Half of the room is left to others. Passing the limit would raise SIGXFSZ.
  return fstatfs(file.get(), &system) == 0 && system.f_type != TMPFS_MAGIC &&
         size <= system.f_bavail * system.f_bsize / 2 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
         size <= limit.rlim_cur;
}

} // namespace

FileDescriptor copyToTemporaryFile(const FileDescriptor &file, int64_t size) {
  const char *folder = secure_getenv("TMPDIR");
  FileDescriptor copy(
      open(folder && *folder ? folder : "/tmp", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (!copy || !hasRoomOnDisk(copy, size))
    return FileDescriptor();
  // Btrfs and XFS share the blocks.
  file_clone_range whole{.src_fd = file.get(), .src_length = static_cast<uint64_t>(size)};
  if (ioctl(copy.get(), FICLONERANGE, &whole) == 0)
    return copy;
  for (off_t done = 0; done < size;)
    if (ssize_t count = sendfile(copy.get(), file.get(), &done, size - done);
        count == 0 || (count < 0 && errno != EINTR))
      return FileDescriptor();
  return copy;
}

} // namespace faltung::runtime
