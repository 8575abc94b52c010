#include "runtime/OutputFile.h"

#include "runtime/Error.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <memory>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace faltung::runtime {
namespace {

std::string resolveLinks(const std::string &path) {
  std::unique_ptr<char, void (*)(void *)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : path;
}

std::string folderOf(const std::string &path) {
  size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// The temporary names in use, for a signal handler, which leaves any beyond these behind.
std::array<std::atomic<const char *>, 8> temporaries;

void replaceTemporary(const char *from, const char *to) {
  for (std::atomic<const char *> &slot : temporaries)
    if (const char *expected = from; slot.compare_exchange_strong(expected, to))
      return;
}

} // namespace

void OutputFile::chooseTemporaryName() {
  std::random_device random;
  temporary = folderOf(destination) + ".faltung-" + std::to_string(random()) +
              std::to_string(random()) + ".tmp";
  replaceTemporary(nullptr, temporary.c_str());
}

void OutputFile::removeTemporaries() {
  for (const std::atomic<const char *> &slot : temporaries)
    if (const char *name = slot)
      unlink(name);
}

OutputFile::OutputFile(const std::string &path, mode_t mode)
    : fileName(path == "-" ? "standard output" : path) {
  struct stat earlier{};
  bool exists = path != "-" && stat(path.c_str(), &earlier) == 0;
  if (path == "-" || path == "/dev/stdout") {
    file = FileDescriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (path.empty() || (exists && !S_ISREG(earlier.st_mode))) {
    file = FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    destination = resolveLinks(path);
    // An unnamed file can be given a name only through /proc.
    if (access("/proc/self/fd", X_OK) == 0)
      file = FileDescriptor(
          open(folderOf(destination).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    if (!file) {
      chooseTemporaryName();
      file = FileDescriptor(open(temporary.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
    }
    if (file && exists)
      fchmod(file.get(), earlier.st_mode & 0777);
  }
  if (!file) {
    replaceTemporary(temporary.c_str(), nullptr);
    throw Error::fromErrno("cannot write " + fileName, errno);
  }
}

OutputFile::~OutputFile() {
  if (!temporary.empty())
    unlink(temporary.c_str());
  replaceTemporary(temporary.c_str(), nullptr);
}

void OutputFile::commit() {
  if (!destination.empty() && temporary.empty()) {
    chooseTemporaryName();
    std::string unnamed = "/proc/self/fd/" + std::to_string(file.get());
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) != 0)
      throw Error::fromErrno("cannot write " + fileName, errno);
  }
  file.close(fileName);
  if (!destination.empty() && std::rename(temporary.c_str(), destination.c_str()) != 0)
    throw Error::fromErrno("cannot write " + fileName, errno);
  replaceTemporary(temporary.c_str(), nullptr);
  temporary.clear();
}

} // namespace faltung::runtime
