#include "onnx/import/ExternalFiles.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "support/FileKind.h"

namespace fs = std::filesystem;
using namespace faltung::runtime;

namespace faltung::onnx {
namespace {

bool climbs(const fs::path &relative) { return relative.empty() || *relative.begin() == ".."; }

bool isWithin(const fs::path &file, const fs::path &folder) {
  return !climbs(file.lexically_relative(folder));
}

} // namespace

std::shared_ptr<const InputFile> ExternalFiles::open(const std::string &location) {
  std::string subject = "its data is in '" + printable(location) + "', ";
  fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || climbs(relative) || location.find('\0') != std::string::npos)
    throw Error(subject + "which is not within the model's folder");
  if (!origin.path)
    throw Error(subject + "so the model must be given by its path");

  std::error_code failure;
  fs::path folder = fs::canonical(fs::absolute(*origin.path, failure).parent_path(), failure);
  fs::path real = fs::canonical(folder / relative, failure);
  if (failure)
    throw Error(subject + "which must be beside the model: " + failure.message());
  // A model hub's cache makes both the model and its weights links into one other folder.
  if (!isWithin(real, folder) &&
      real.parent_path() != fs::canonical(*origin.path, failure).parent_path())
    throw Error(subject + "which is a link that leads out of the model's folder");
  if (!fs::is_regular_file(real, failure))
    throw Error(subject + "which is not a regular file");

  std::shared_ptr<const InputFile> &file = opened[real];
  if (!file)
    file = origin.isKept ? InputFile::snapshot(real, "") : InputFile::open(real);
  if (file->bytes().size() < 1024 && fileKindOf(file->bytes()) == FileKind::GitLfsPointer)
    throw Error(subject + "which is a Git LFS pointer. Fetch the file with `git lfs pull`");
  return file;
}

std::vector<std::string> ExternalFiles::paths() const {
  std::vector<std::string> result;
  result.reserve(opened.size());
  for (const auto &[path, file] : opened)
    result.push_back(path);
  return result;
}

} // namespace faltung::onnx
