#pragma once

#include "runtime/InputFile.h"

#include <filesystem>
#include <map>
#include <optional>

namespace faltung::onnx {

/// Where a model came from, which says where its weights' files may be.
struct Origin {
  /// What messages call it.
  std::string name;
  /// Nothing for bytes in memory, whose weights must then be within them.
  std::optional<std::filesystem::path> path;
  /// Takes a private copy of each file, for a model that outlives a command.
  bool isKept = false;
  /// Moves the model's own large tensors to temporary files, so that they take no memory until they
  /// are read.
  bool spills = false;
};

/// The files of weights that a model names.
class ExternalFiles {
public:
  explicit ExternalFiles(Origin origin) : origin(std::move(origin)) {}

  /// `location` comes from the model. Throws unless it is a regular file in the model's folder.
  std::shared_ptr<const runtime::InputFile> open(const std::string &location);
  std::vector<std::string> paths() const;

  const Origin origin;

private:
  std::map<std::filesystem::path, std::shared_ptr<const runtime::InputFile>> opened;
};

} // namespace faltung::onnx
