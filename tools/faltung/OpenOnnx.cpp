#include "OpenOnnx.h"

#include "Console.h"
#include "ProtectInputs.h"
#include "runtime/LoadOptions.h"
#include "support/DecodeText.h"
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

void saveWeightsBeside(const OutputFile &output, const std::string &path,
                       const Signature &signature, const tensor_files::Binding &binding,
                       const ModelOptions &options) {
  std::vector<tensor_files::NamedTensor> weights;
  ArgumentValues values = binding.load(signature, /*weights=*/true);
  for (auto [index, argument, value] : llvm::enumerate(signature.arguments, values))
    if (value)
      weights.push_back({isUtf8(argument.name) && argument.name != "__metadata__"
                             ? argument.name
                             : "arg" + std::to_string(index),
                         *value});
  if (weights.empty())
    return;
  if (output.isStream())
    return printMessage(
        "note: the model's weights are left out; give -o a file's name to get them");
  // In place of the ending, it could be the name of a checkpoint.
  std::string name = path + ".safetensors";
  protectInputs(name, options, Replacing::Nothing);
  OutputFile file(name);
  tensor_files::writeTensorFile(file, weights);
  file.commit();
  printBeside(path, "the weights are in " + name);
}

} // namespace faltung::tool
