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
  command.required("MODEL", "FILE", model,
                   "StableHLO, ONNX or a compiled model; - reads standard input");
  command.list("-i,--input", "[NAME=]FILE", files.inputs,
               ".npy files bind in order, .npz and .safetensors by name");
  command.list("-w,--weights", "FILE", files.weights,
               "Binds tensors by name, as parameters that are prepared once");
  command.list("--shape", "NAME=SIZES", shapes,
               "A dynamic argument's shape, such as x=1x3x64x64; repeat it for more sizes");
  for (const runtime::Option *option : settings.known())
    if (isShared(*option))
      command.option(*option, settings);
}

void ModelOptions::declareTargets(Subcommand &command) {
  for (const runtime::Option *option : settings.known())
    if (!isShared(*option))
      command.option(*option, settings);
}

std::vector<NamedShapes> ModelOptions::namedSizes() const {
  std::map<std::string, std::vector<std::vector<int64_t>>> lists;
  size_t count = 1;
  for (const std::string &given : shapes) {
    auto [name, extents] = StringRef(given).rsplit('=');
    std::vector<int64_t> &shape = lists[name.str()].emplace_back();
    count = std::max(count, lists[name.str()].size());
    llvm::SmallVector<StringRef> parts;
    extents.split(parts, extents.contains(',') ? ',' : 'x');
    for (StringRef extent : parts)
      if (extent.trim().getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
        throw runtime::UsageError(
            "--shape must be a name and sizes, such as x=1x3x16x64x64, not '" + given + "'");
  }
  for (const auto &[name, list] : lists)
    if (list.size() != 1 && list.size() != count)
      throw runtime::UsageError("--shape names " + std::to_string(count) + " sizes, but gives '" +
                                name + "' " + std::to_string(list.size()) +
                                " shapes; give it one for each size, or one for all");

  std::vector<NamedShapes> sizes;
  for (size_t index = 0; index < count; ++index) {
    NamedShapes size;
    for (const auto &[name, list] : lists)
      size[name] = list[index % list.size()];
    if (!llvm::is_contained(sizes, size))
      sizes.push_back(std::move(size));
  }
  return sizes;
}

NamedShapes ModelOptions::namedShapes() const {
  std::vector<NamedShapes> sizes = namedSizes();
  if (sizes.size() > 1)
    throw runtime::UsageError("--shape names " + std::to_string(sizes.size()) +
                              " sizes, but only a compiled model for the CPU can have several; "
                              "`faltung compile` makes one");
  return sizes.front();
}

void ModelOptions::refuseForCompiled(const std::string &option, const std::string &fact) const {
  throw runtime::Error(model + " is already compiled" + fact + ", so " + option +
                       " cannot apply to it");
}

} // namespace faltung::tool
