#include "ModelOptions.h"

#include "driver/DeriveStep.h"
#include "driver/Targets.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace faltung::tool {

static bool isShared(const runtime::Option &option) {
  const Target *owner = ownerOf(option);
  return &option != &targetOption && !llvm::is_contained(streamOptions, &option) &&
         (!owner || owner == targets().front());
}

void ModelOptions::declare(Subcommand &command) {
  command.required("MODEL", "FILE", model, "StableHLO or a compiled model; - reads standard input");
  command.list("-i,--input", "[NAME=]FILE", files.inputs,
               ".npy files bind in order, .npz and .safetensors by name");
  command.list("-w,--weights", "FILE", files.weights,
               "Binds tensors by name, as parameters that are prepared once");
  command.list("--shape", "NAME=SIZES", shapes,
               "The shape of a dynamic argument, such as x=1x3x16x64x64");
  for (const runtime::Option *option : settings.known())
    if (isShared(*option))
      command.option(*option, settings);
}

void ModelOptions::declareTargets(Subcommand &command) {
  for (const runtime::Option *option : settings.known())
    if (!isShared(*option))
      command.option(*option, settings);
}

std::vector<std::pair<std::string, std::vector<int64_t>>> ModelOptions::namedShapes() const {
  std::vector<std::pair<std::string, std::vector<int64_t>>> result;
  for (const std::string &given : shapes) {
    auto [name, sizes] = StringRef(given).rsplit('=');
    std::vector<int64_t> &shape = result.emplace_back(name.str(), std::vector<int64_t>()).second;
    llvm::SmallVector<StringRef> parts;
    sizes.split(parts, sizes.contains(',') ? ',' : 'x');
    for (StringRef size : parts)
      if (size.trim().getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
        throw runtime::UsageError(
            "--shape must be a name and sizes, such as x=1x3x16x64x64, not '" + given + "'");
  }
  return result;
}

} // namespace faltung::tool
