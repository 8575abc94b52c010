#pragma once

#include "runtime/FileDescriptor.h"

#include <string>
#include <string_view>
#include <sys/types.h>

namespace faltung::runtime {

/// A file that appears whole or not at all. Until `commit`, an earlier file of the same name is
/// untouched, and where the file system has unnamed files even a killed process leaves nothing
/// behind. Pipes, devices and "-", which is standard output, are written directly.
class OutputFile {
public:
  /// `mode` is that of a new file, before the umask.
  explicit OutputFile(const std::string &path, mode_t mode = 0666);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  const std::string &name() const { return fileName; }
  /// Whether it is written directly, and so has no folder for other files.
  bool isStream() const { return destination.empty(); }
  void write(std::string_view bytes) const { file.write(bytes, fileName); }
  void commit();

  /// Removes the files that are not committed. It is for a signal handler that ends the process.
  static void removeTemporaries();

private:
  void chooseTemporaryName();

  std::string fileName;
  /// Where the file goes, with links resolved; empty if it is written directly.
  std::string destination;
  /// Empty while the file has no name.
  std::string temporary;
  FileDescriptor file;
};

} // namespace faltung::runtime
