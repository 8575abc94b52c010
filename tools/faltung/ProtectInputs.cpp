#include "ProtectInputs.h"

#include "OpenOnnx.h"
#include "runtime/ArtifactFile.h"
#include "runtime/Error.h"
#include "tensor_files/Safetensors.h"

#include <sys/stat.h>
#include <unistd.h>

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

using Identity = std::pair<dev_t, ino_t>;

/// Nothing for a pipe or a device, which loses nothing by a write. "-" is the descriptor
/// `standard`.
std::optional<Identity> identityOf(const std::string &path, int standard) {
  struct stat status{};
  if ((path == "-" ? fstat(standard, &status) : stat(path.c_str(), &status)) != 0 ||
      !S_ISREG(status.st_mode))
    return std::nullopt;
  return Identity(status.st_dev, status.st_ino);
}

} // namespace

void protectInputs(const std::string &output, const ModelOptions &options, Replacing replacing,
                   const std::vector<std::string> &others) {
  std::optional<Identity> written = identityOf(output, STDOUT_FILENO);
  if (!written)
    return;
  auto isWritten = [&](const std::string &path) {
    return identityOf(path, STDIN_FILENO) == written;
  };
  auto refuse = [&](const std::string &input) {
    throw Error("the output " + output + " would replace " + input +
                "; choose another name for it");
  };

  if (isWritten(options.model) && !(replacing == Replacing::CompiledModel && output != "-" &&
                                    isArtifact(InputFile::open(options.model)->bytes())))
    refuse("the model " + options.model);
  if (options.model != "-" && identityOf(options.model, STDIN_FILENO))
    for (const std::string &path : externalPathsOf(*InputFile::open(options.model), options))
      if (isWritten(path))
        refuse("the weights of " + options.model);
  std::vector<std::string> paths = options.files.paths();
  paths.insert(paths.end(), others.begin(), others.end());
  for (const std::string &path : paths) {
    if (isWritten(path))
      refuse("the input " + path);
    if (identityOf(path, STDIN_FILENO))
      for (const std::string &shard : tensor_files::listShards(*InputFile::open(path)))
        if (isWritten(shard))
          refuse("a shard of " + path);
  }
}

} // namespace faltung::tool
