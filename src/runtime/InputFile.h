#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <sys/stat.h>

namespace faltung::runtime {

class FileDescriptor;

/// The content of a file: mapped where that is possible, and read into memory otherwise.
class InputFile {
public:
  /// Maps the file itself, so writes to it show; see `requireUnchanged`. "-" is standard input.
  static std::shared_ptr<const InputFile> open(const std::string &path);
  /// A private copy, which nothing that happens to the file affects. It is an unnamed temporary
  /// file if there is room for one on a disk, and in memory otherwise. Of a file that does not
  /// start with `magic`, only that many bytes are copied.
  static std::shared_ptr<const InputFile> snapshot(const std::string &path, std::string_view magic);
  static std::shared_ptr<const InputFile> fromBytes(std::string name, std::string bytes);
  /// A copy of some bytes in a temporary file. Throws as `reserveTemporaryFile` does.
  static std::shared_ptr<const InputFile> onDisk(const std::string &name, std::string_view bytes);

  InputFile(const InputFile &) = delete;
  InputFile &operator=(const InputFile &) = delete;
  ~InputFile();

  /// What messages call the file.
  const std::string &name() const { return fileName; }
  std::string_view bytes() const { return content; }
  bool isMapped() const { return mapped; }
  /// As `open` found it. It is all zero unless `open` has mapped the file.
  const struct stat &status() const { return openedStatus; }

  /// Throws if `bytes` may have changed since the file was opened. Call it after reading them.
  void requireUnchanged() const;
  /// Takes the pages that have been read out of the process's memory. They come back on demand.
  void releasePages() const;

private:
  explicit InputFile(std::string name) : fileName(std::move(name)) {}
  /// Null if the file system cannot map files.
  static std::shared_ptr<InputFile> map(const FileDescriptor &file, size_t size,
                                        const std::string &name);

  std::string fileName;
  std::string_view content;
  std::string buffer;
  bool mapped = false;
  /// Empty if nobody else can write to `content`.
  std::string sharedPath;
  struct stat openedStatus{};
};

} // namespace faltung::runtime
