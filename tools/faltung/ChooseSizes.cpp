#include "ChooseSizes.h"

#include "Console.h"

#include "llvm/ADT/SetVector.h"

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

bool variesBySize(const Argument &argument) {
  return llvm::any_of(argument.type.shape, [](int64_t extent) { return extent < 0; });
}

/// What is known of the shape of each input.
std::vector<std::optional<Shape>> askedShapes(const Signature &signature, const NamedShapes &named,
                                              const ModelOptions &options,
                                              const tensor_files::Binding *files) {
  std::vector<std::optional<Shape>> shapes(signature.arguments.size());
  for (auto [index, argument] : llvm::enumerate(signature.arguments))
    if (files && files->entryOf(index) && variesBySize(argument))
      shapes[index] = files->entryOf(index)->type.shape;
  for (const auto &[name, shape] : named) {
    size_t index = tensor_files::findArgument(signature, name);
    if (const Argument &argument = signature.arguments[index];
        !variesBySize(argument) && argument.type.shape != shape)
      options.refuseForCompiled("--shape", ", with " + name + " as " + argument.type.str());
    if (shapes[index].value_or(shape) != shape)
      throw Error("--shape gives " + name + " another shape than it is given elsewhere");
    shapes[index] = shape;
  }
  std::vector<std::optional<Shape>> inputs;
  for (auto [argument, shape] : llvm::zip(signature.arguments, shapes))
    if (!argument.isWeight())
      inputs.push_back(shape);
  return inputs;
}

} // namespace

std::vector<Size> chooseSizes(const Sizes &held, const ModelOptions &options,
                              const tensor_files::Binding *files) {
  llvm::SetVector<size_t> indices;
  for (const NamedShapes &named : options.namedSizes())
    indices.insert_range(held.find(askedShapes(held.signature(), named, options, files)));
  std::vector<Size> sizes;
  for (size_t index : indices)
    sizes.push_back(held.all()[index]);
  return sizes;
}

Size chooseSize(const Sizes &held, const ModelOptions &options,
                const tensor_files::Binding *files) {
  std::vector<Size> sizes = chooseSizes(held, options, files);
  if (sizes.size() > 1)
    printMessage("note: of " + std::to_string(sizes.size()) + " sizes, this is the one for " +
                 describeTypes(sizes.front().inputTypes()) + "; --shape chooses another");
  return sizes.front();
}

} // namespace faltung::tool
