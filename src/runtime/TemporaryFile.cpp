#include "runtime/TemporaryFile.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/vfs.h>
#include <system_error>
#include <unistd.h>

namespace faltung::runtime {
namespace {

bool isInMemory(const std::string &folder) {
  struct statfs system{};
  return statfs(folder.c_str(), &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

std::string chooseFolder() {
  if (const char *given = secure_getenv("TMPDIR"); given && *given)
    return given;
  return isInMemory("/tmp") ? "/var/tmp" : "/tmp";
}

[[noreturn]] void refuse(const std::string &folder, int64_t size, const std::string &reason) {
  throw Error("cannot make a temporary file of " + describeBytes(size) + " in " + folder + ": " +
                  reason +
                  "\nnote: set TMPDIR to a folder on a disk with room, or allow more memory",
              ErrorKind::System);
}

/// An empty file, on a disk with room for `copies` times `size` bytes.
FileDescriptor create(const std::string &folder, int64_t size, int copies) {
  if (isInMemory(folder))
    refuse(folder, size, "that folder is itself in memory");
  // Passing this limit would end the process with SIGXFSZ.
  if (rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::cmp_greater(size, limit.rlim_cur))
    refuse(folder, size,
           "this process's files may have at most " +
               describeBytes(static_cast<int64_t>(limit.rlim_cur)));
  FileDescriptor file(open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  // Some file systems, such as NFS, have no files without a name.
  if (!file && errno == EOPNOTSUPP) {
    std::string name = folder + "/.faltung-XXXXXX";
    file = FileDescriptor(mkostemp(name.data(), O_CLOEXEC));
    if (file)
      unlink(name.c_str());
  }
  struct statfs system{};
  if (!file || fstatfs(file.get(), &system) != 0)
    refuse(folder, size, std::generic_category().message(errno));
  if (auto room = static_cast<int64_t>(system.f_bavail * system.f_bsize); size > room / copies)
    refuse(folder, size, "its disk has only " + describeBytes(room) + " free");
  return file;
}

} // namespace

FileDescriptor reserveTemporaryFile(int64_t size) {
  std::string folder = chooseFolder();
  FileDescriptor file = create(folder, size, /*copies=*/1);
  // Otherwise Btrfs needs new space each time that a page is written again.
  if (int flags = 0; ioctl(file.get(), FS_IOC_GETFLAGS, &flags) == 0) {
    flags |= FS_NOCOW_FL;
    ioctl(file.get(), FS_IOC_SETFLAGS, &flags);
  }
  int code = EINTR;
  while (code == EINTR)
    code = posix_fallocate(file.get(), 0, size);
  if (code != 0)
    refuse(folder, size, std::generic_category().message(code));
  return file;
}

FileDescriptor copyToTemporaryFile(const FileDescriptor &file, int64_t size) {
  FileDescriptor copy;
  try {
    copy = create(chooseFolder(), size, /*copies=*/2);
  } catch (const Error &) {
    return copy;
  }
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
