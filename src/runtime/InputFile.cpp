#include "runtime/InputFile.h"

#include "runtime/Error.h"
#include "runtime/TemporaryFile.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace faltung::runtime {
namespace {

/// Bounds what an endless stream, such as /dev/zero, can take.
constexpr size_t maxStreamBytes = size_t{2} << 30;

std::string readStream(const FileDescriptor &file, const std::string &name) {
  std::string bytes;
  std::string chunk(size_t{1} << 16, '\0');
  while (true) {
    ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0)
      return bytes;
    if (count < 0 && errno != EINTR)
      throw Error::fromErrno("cannot read " + name, errno);
    if (count < 0)
      continue;
    if (bytes.size() + count > maxStreamBytes)
      throw Error(name + ": a pipe or device may deliver at most 2 GiB; give a regular file");
    bytes.append(chunk, 0, count);
  }
}

/// Fewer bytes than `size` if the file ends sooner.
std::string readStart(const FileDescriptor &file, size_t size, const std::string &name) {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    ssize_t count = pread(file.get(), &bytes[done], size - done, static_cast<off_t>(done));
    if (count < 0 && errno != EINTR)
      throw Error::fromErrno("cannot read " + name, errno);
    if (count == 0)
      bytes.resize(done);
    if (count > 0)
      done += count;
  }
  return bytes;
}

struct OpenFile {
  explicit OpenFile(const std::string &path)
      : name(path == "-" ? "<stdin>" : path),
        file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                         : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file || fstat(file.get(), &status) != 0)
      throw Error::fromErrno("cannot read " + name, errno);
  }

  bool isStream() const { return !S_ISREG(status.st_mode) || status.st_size == 0; }

  std::string name;
  FileDescriptor file;
  struct stat status{};
};

} // namespace

std::shared_ptr<InputFile> InputFile::map(const FileDescriptor &file, size_t size,
                                          const std::string &name) {
  std::shared_ptr<InputFile> result(new InputFile(name));
  void *mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (mapping == MAP_FAILED && errno == ENODEV)
    return nullptr;
  if (mapping == MAP_FAILED)
    throw Error::fromErrno("cannot map " + name, errno);
  result->content = {static_cast<const char *>(mapping), size};
  result->mapped = true;
  return result;
}

std::shared_ptr<const InputFile> InputFile::open(const std::string &path) {
  OpenFile opened(path);
  std::shared_ptr<InputFile> result =
      opened.isStream() ? nullptr : map(opened.file, opened.status.st_size, opened.name);
  if (!result)
    return fromBytes(opened.name, readStream(opened.file, opened.name));
  result->sharedPath = path == "-" ? "/dev/stdin" : path;
  result->openedStatus = opened.status;
  return result;
}

std::shared_ptr<const InputFile> InputFile::snapshot(const std::string &path,
                                                     std::string_view magic) {
  OpenFile opened(path);
  if (opened.isStream())
    return fromBytes(opened.name, readStream(opened.file, opened.name));
  if (std::string start = readStart(opened.file, magic.size(), opened.name); start != magic)
    return fromBytes(opened.name, start);
  if (FileDescriptor copy = copyToTemporaryFile(opened.file, opened.status.st_size))
    if (std::shared_ptr<InputFile> result = map(copy, opened.status.st_size, opened.name))
      return result;
  return fromBytes(opened.name, readStart(opened.file, opened.status.st_size, opened.name));
}

std::shared_ptr<const InputFile> InputFile::fromBytes(std::string name, std::string bytes) {
  std::shared_ptr<InputFile> result(new InputFile(std::move(name)));
  result->buffer = std::move(bytes);
  result->content = result->buffer;
  return result;
}

std::shared_ptr<const InputFile> InputFile::onDisk(const std::string &name,
                                                   std::string_view bytes) {
  FileDescriptor file = reserveTemporaryFile(std::ssize(bytes));
  file.write(bytes, name);
  if (std::shared_ptr<InputFile> result = map(file, bytes.size(), name))
    return result;
  throw Error::fromErrno("cannot map " + name, ENODEV);
}

InputFile::~InputFile() {
  if (mapped)
    munmap(const_cast<char *>(content.data()), content.size());
}

void InputFile::requireUnchanged() const {
  struct stat now{};
  // A file that was removed, or replaced by renaming another, keeps its content.
  if (sharedPath.empty() || stat(sharedPath.c_str(), &now) != 0 ||
      now.st_dev != openedStatus.st_dev || now.st_ino != openedStatus.st_ino)
    return;
  if (now.st_size != openedStatus.st_size || now.st_ctim.tv_sec != openedStatus.st_ctim.tv_sec ||
      now.st_ctim.tv_nsec != openedStatus.st_ctim.tv_nsec)
    throw Error(fileName + " was changed while it was being read", ErrorKind::System);
}

void InputFile::releasePages() const {
  if (mapped)
    madvise(const_cast<char *>(content.data()), content.size(), MADV_DONTNEED);
}

} // namespace faltung::runtime
