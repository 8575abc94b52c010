#include "driver/CompileCache.h"

#include "runtime/ArtifactFile.h"
#include "runtime/Descriptions.h"
#include "runtime/OutputFile.h"
#include "runtime/ProgramEncoding.h"
#include "runtime/Sections.h"
#include "support/BuildIdentity.h"
#include "support/Fingerprint.h"

#include "llvm/ADT/StringExtras.h"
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
constexpr size_t maxEntries = 4096;
constexpr llvm::StringLiteral entrySuffix = ".faltung-cache";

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

/// An entry has the sections of an artifact without its source and weights.
void writeEntry(const Compiled &compiled, const File::Sink &write) {
  std::string signature = runtime::encodeSignature(compiled.signature),
              checks = runtime::encodeChecks(compiled.signature.checks), stream;
  std::vector<runtime::Section> sections{{.tag = "SIGN", .content = signature},
                                         {.tag = "CHCK", .content = checks}};
  if (compiled.signature.stream) {
    stream = runtime::encodeStream(*compiled.signature.stream);
    sections.push_back({.tag = "STRM", .content = stream});
  }
  for (auto [index, code] : llvm::enumerate(compiled.codes))
    sections.push_back({.tag = "CODE", .index = index, .content = code.bytes});
  runtime::writeSections(runtime::artifactFormatVersion, sections, write);
}

Compiled readEntry(const runtime::InputFile &file) {
  Compiled compiled;
  for (const runtime::Section &section : runtime::readSections(file)) {
    if (section.tag == "SIGN")
      compiled.signature = runtime::decodeSignature(section.content);
    else if (section.tag == "CHCK")
      compiled.signature.checks = runtime::decodeChecks(section.content);
    else if (section.tag == "STRM")
      compiled.signature.stream = runtime::decodeStream(section.content, compiled.signature);
    else if (section.tag == "CODE")
      compiled.codes.push_back({.bytes = std::string(section.content)});
  }
  return compiled;
}

} // namespace

std::optional<CompileCache> CompileCache::fromEnvironment(const MessageSink &warn) {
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
    return CompileCache(folder, maxBytes);
  if (warn)
    warn("note: the compiled code is not cached: " + folder + " " + obstacle);
  return std::nullopt;
}

std::string CompileCache::keyOf(llvm::ArrayRef<StringRef> parts) {
  return llvm::toHex(fingerprintOf({identifyBuild(), fingerprintOf(parts)}), /*LowerCase=*/true);
}

std::string CompileCache::pathOf(const std::string &key) const {
  return folder + "/" + key + entrySuffix.str();
}

std::optional<Compiled> CompileCache::find(const std::string &key, const MessageSink &warn) const {
  std::string path = pathOf(key);
  try {
    std::shared_ptr<const runtime::InputFile> file = runtime::InputFile::open(path);
    // The folder may have been open to others once, or swapped for another since it was checked.
    if (!file->isMapped() || findDistrust(file->status())) {
      std::remove(path.c_str());
      return std::nullopt;
    }
    Compiled compiled = readEntry(*file);
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return compiled;
  } catch (const runtime::Error &error) {
    if (error.kind() == runtime::ErrorKind::Invalid && warn)
      warn("note: the cache entry " + path + " is damaged; compiling again");
    return std::nullopt;
  }
}

void CompileCache::store(const std::string &key, const Compiled &compiled,
                         const MessageSink &warn) const {
  try {
    runtime::OutputFile file(pathOf(key), S_IRUSR | S_IWUSR);
    int64_t size = 0;
    writeEntry(compiled, [&](std::string_view bytes) {
      size += std::ssize(bytes);
      // One entry must not push out all the others.
      if (size > maxBytes / 2)
        throw runtime::Error("it would take more than half of FALTUNG_CACHE_SIZE, which is " +
                             runtime::describeBytes(maxBytes));
      file.write(bytes);
    });
    file.commit();
    evict();
  } catch (const runtime::Error &error) {
    if (warn)
      warn(std::string("note: the compiled code is not cached: ") + error.what());
  }
}

void CompileCache::evict() const {
  struct Entry {
    llvm::sys::TimePoint<> lastUse;
    int64_t bytes;
    std::string path;
  };
  std::vector<Entry> entries;
  std::error_code code;
  for (fs::directory_iterator file(folder, code), end; file != end && !code; file.increment(code))
    if (StringRef(file->path()).ends_with(entrySuffix))
      if (auto status = file->status())
        entries.push_back({status->getLastModificationTime(),
                           static_cast<int64_t>(status->getSize()), file->path()});

  llvm::sort(entries,
             [](const Entry &left, const Entry &right) { return left.lastUse > right.lastUse; });
  int64_t total = 0;
  size_t count = 0;
  for (const Entry &entry : entries) {
    if (entry.bytes > maxBytes - total || count == maxEntries) {
      std::remove(entry.path.c_str());
    } else {
      total += entry.bytes;
      ++count;
    }
  }
}

} // namespace faltung
