#include "OpenOnnx.h"

#include "runtime/LoadOptions.h"
#include "support/FileKind.h"

using namespace faltung::runtime;

namespace faltung::tool {

static std::unique_ptr<const onnx::ModelFile> open(const InputFile &file,
                                                   const ModelOptions &options, bool spills) {
  if (!isOnnx(file.bytes()))
    return nullptr;
  onnx::Origin origin{.name = file.name(), .spills = spills};
  if (options.model != "-")
    origin.path = options.model;
  auto model = std::make_unique<onnx::ModelFile>(file.bytes(), origin);
  file.requireUnchanged();
  file.releasePages();
  return model;
}

std::unique_ptr<const onnx::ModelFile> openOnnx(const InputFile &file,
                                                const ModelOptions &options) {
  return open(file, options, /*spills=*/options.settings.isGiven(memoryLimitOption));
}

std::vector<std::string> externalPathsOf(const InputFile &file, const ModelOptions &options) {
  std::unique_ptr<const onnx::ModelFile> model = open(file, options, /*spills=*/false);
  return model ? model->externalPaths() : std::vector<std::string>();
}

onnx::InputShapes inputShapesOf(const onnx::ModelFile &model, const NamedShapes &named,
                                const tensor_files::GivenFiles &files) {
  const Signature &declared = model.declaration();
  onnx::InputShapes shapes;
  tensor_files::Binding binding(declared, files, {}, [](const std::string &) {});
  for (auto [index, input] : llvm::enumerate(model.inputs()))
    if (const tensor_files::Entry *entry = binding.entryOf(index))
      shapes[input.name] = entry->type.shape;
  // Where these differ from the files, binding says so later.
  for (const auto &[name, shape] : named)
    shapes[declared.arguments[tensor_files::findArgument(declared, name)].name] = shape;
  return shapes;
}

} // namespace faltung::tool
