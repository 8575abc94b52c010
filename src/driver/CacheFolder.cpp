#include "driver/CacheFolder.h"

#include "runtime/ArtifactFile.h"
#include "runtime/Descriptions.h"
#include "runtime/Options.h"
#include "runtime/OutputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace faltung {
namespace {

constexpr int64_t defaultMaxBytes = int64_t{1} << 30;
/// A file takes whole blocks, which also bounds the number of small entries.
constexpr int64_t blockBytes = 4096;
/// Holds the bytes of all entries as an int64_t, so that the folder is listed only when it is full.
/// Each listing corrects it, so it needs no lock.
constexpr char tallyName[] = "faltung-tally";

int64_t bytesOnDisk(uint64_t size) { return static_cast<int64_t>(llvm::alignTo(size, blockBytes)); }

/// Empty if there is none. The XDG specification has a relative path ignored.
std::string defaultFolder() {
  if (const char *base = std::getenv("XDG_CACHE_HOME"); base && *base == '/')
    return base + std::string("/faltung");
  llvm::SmallString<128> home;
  return llvm::sys::path::home_directory(home) && home.starts_with("/")
             ? (home + "/.cache/faltung").str()
             : "";
}

/// Why someone else could have written a file or a folder, or null.
const char *findDistrust(const struct stat &status) {
  if (status.st_uid != geteuid())
    return "belongs to another user";
  return status.st_mode & (S_IWGRP | S_IWOTH) ? "is writable by others" : nullptr;
}

} // namespace

std::optional<CacheFolder> CacheFolder::fromEnvironment(const MessageSink &warn) {
  int64_t maxBytes = defaultMaxBytes;
  if (const char *size = std::getenv("FALTUNG_CACHE_SIZE"); size && *size) {
    std::optional<int64_t> parsed = runtime::parseByteSize(size);
    if (!parsed)
      throw runtime::Error(std::string("FALTUNG_CACHE_SIZE is '") + size +
                           "', but must be a size such as 500M, or 0");
    maxBytes = *parsed;
  }
  const char *given = std::getenv("FALTUNG_CACHE_DIR");
  std::string folder = given ? given : defaultFolder();
  if (maxBytes == 0 || folder.empty())
    return std::nullopt;

  std::string obstacle;
  struct stat status{};
  if (std::error_code code = fs::create_directories(folder, true, fs::owner_all))
    obstacle = "cannot be created: " + code.message();
  else if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
    obstacle = "is not a folder";
  else if (const char *distrust = findDistrust(status))
    obstacle =
        distrust + std::string("; set FALTUNG_CACHE_DIR to a folder that only you can write");
  if (obstacle.empty())
    return CacheFolder(folder, maxBytes, warn);
  if (warn)
    warn("note: the compiled code is not cached: " + folder + " " + obstacle);
  return std::nullopt;
}

void CacheFolder::read(const std::string &name,
                       llvm::function_ref<void(llvm::ArrayRef<runtime::Section>)> decode) {
  std::string path = folder + "/" + name;
  // A miss is too usual for an exception.
  if (!fs::exists(path))
    return;
  try {
    std::shared_ptr<const runtime::InputFile> file = runtime::InputFile::open(path);
    // The folder may have been open to others once, or swapped for another since it was checked.
    if (!file->isMapped() || findDistrust(file->status())) {
      std::remove(path.c_str());
      return;
    }
    decode(runtime::readSections(*file));
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  } catch (const runtime::Error &error) {
    if (error.kind() == runtime::ErrorKind::Invalid && !std::exchange(hasMetDamage, true) && warn)
      warn("note: the cache entry " + path + " is damaged; compiling again");
  }
}

void CacheFolder::write(const std::string &name, llvm::ArrayRef<runtime::Section> sections) {
  try {
    runtime::OutputFile file(folder + "/" + name, S_IRUSR | S_IWUSR);
    int64_t size = 0;
    runtime::writeSections(runtime::artifactFormatVersion, sections, [&](std::string_view bytes) {
      size += std::ssize(bytes);
      // One entry must not push out all the others.
      if (size > maxBytes / 2)
        throw runtime::Error("it would take more than half of FALTUNG_CACHE_SIZE, which is " +
                             runtime::describeBytes(maxBytes));
      file.write(bytes);
    });
    file.commit();
    makeRoom(bytesOnDisk(size));
  } catch (const runtime::Error &error) {
    if (!std::exchange(hasFailedToWrite, true) && warn)
      warn(std::string("note: the compiled code is not cached: ") + error.what());
  }
}

void CacheFolder::makeRoom(int64_t addedBytes) const {
  runtime::FileDescriptor tally(open((folder + "/" + tallyName).c_str(),
                                     O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  int64_t bytes = 0;
  bool hasRoom = pread(tally.get(), &bytes, sizeof bytes, 0) == sizeof bytes && bytes >= 0 &&
                 bytes <= maxBytes - addedBytes;
  bytes = hasRoom ? bytes + addedBytes : evict();
  if (tally && pwrite(tally.get(), &bytes, sizeof bytes, 0) != sizeof bytes)
    throw runtime::Error::fromErrno("cannot write " + folder + "/" + tallyName, errno);
}

int64_t CacheFolder::evict() const {
  struct Entry {
    llvm::sys::TimePoint<> lastUse;
    int64_t bytes;
    std::string path;
  };
  std::vector<Entry> entries;
  std::error_code code;
  for (fs::directory_iterator file(folder, code), end; file != end && !code; file.increment(code))
    if (llvm::is_contained({programSuffix, partSuffix}, llvm::sys::path::extension(file->path())))
      if (auto status = file->status())
        entries.push_back(
            {status->getLastModificationTime(), bytesOnDisk(status->getSize()), file->path()});

  llvm::sort(entries,
             [](const Entry &left, const Entry &right) { return left.lastUse > right.lastUse; });
  // Some room is left, or every later entry would list the folder again.
  int64_t mostBytes = maxBytes - maxBytes / 10, total = 0;
  for (const Entry &entry : entries) {
    if (entry.bytes > mostBytes - total)
      std::remove(entry.path.c_str());
    else
      total += entry.bytes;
  }
  return total;
}

} // namespace faltung
