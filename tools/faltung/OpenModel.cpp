#include "OpenModel.h"

#include "Console.h"
#include "runtime/Descriptions.h"
#include "targets/cpu/machine/CpuDescription.h"

using namespace faltung::runtime;
using faltung::tensor_files::Binding;

namespace faltung::tool {
namespace {

void require(const Binding &binding, Needed needed) {
  if (needed == Needed::Everything)
    binding.requireAll();
  else if (needed == Needed::WholeWeights)
    binding.requireWholeWeights();
}

bool isDynamic(const TensorType &type) {
  return llvm::any_of(type.shape, [](int64_t extent) { return extent < 0; });
}

/// What was settled at compile time cannot be changed, and is never silently ignored.
void checkOptionsSuitArtifact(Artifact &artifact, const ModelOptions &options) {
  const Signature &signature = artifact.program.signature;
  auto refuse = [&](const std::string &option, const std::string &fact) {
    throw Error(options.model + " is already compiled" + fact + ", so " + option +
                " cannot apply to it");
  };
  if (!options.argumentTypes.empty())
    refuse("--argument-types", "");
  if (!options.entry.empty() && options.entry != signature.entry)
    refuse("--entry " + options.entry, ", for @" + printable(signature.entry));
  if (options.math == "strict" && artifact.source.math != "strict")
    refuse("--math strict", ", with fast math");
  for (const auto &[name, shape] : options.namedShapes())
    if (const TensorType &type =
            signature.arguments[tensor_files::findArgument(signature, name)].type;
        type.shape != shape)
      refuse("--shape", ", with " + name + " as " + type.str());

  // Of the code that it has, --cpu selects some.
  if (options.cpus.empty())
    return;
  std::vector<CodeVariant> selected;
  for (const std::string &name : options.cpuNames()) {
    std::string level = cpu::findCpu(name)->name;
    auto found = llvm::find_if(artifact.program.variants,
                               [&](const CodeVariant &variant) { return variant.cpu == level; });
    if (found == artifact.program.variants.end())
      refuse("--cpu " + name, ", with no code for " + level);
    selected.push_back(*found);
  }
  artifact.program.variants = std::move(selected);
}

} // namespace

Binding readAndBind(Compilation &compilation, std::shared_ptr<const InputFile> file,
                    const ModelOptions &options, Needed needed) {
  auto shapes = options.namedShapes();
  compilation.read(std::move(file));
  compilation.setArgumentTypes(options.argumentTypes);
  compilation.selectEntry(options.entry);
  for (const auto &[name, shape] : shapes)
    compilation.setArgumentShape(tensor_files::findArgument(compilation.signature(), name), shape);

  Signature signature = compilation.signature();
  Binding binding(signature, options.files, {}, printMessage);
  require(binding, needed);
  compilation.markAsParameters(binding.weightArguments());
  for (size_t index = 0; index < signature.arguments.size(); ++index)
    if (isDynamic(signature.arguments[index].type) && binding.entryOf(index))
      compilation.setArgumentShape(index, binding.entryOf(index)->type.shape);
  return binding;
}

std::shared_ptr<const InputFile> openSource(const ModelOptions &options) {
  showStatus("reading the model");
  std::shared_ptr<const InputFile> file = InputFile::open(options.model);
  if (!isArtifact(file->bytes()))
    return file;
  return InputFile::fromBytes(file->name(), std::string(readArtifact(file).source.bytes));
}

OpenedModel openModel(const ModelOptions &options, Needed needed) {
  CompileOptions compileOptions{options.cpuNames(), options.math == "fast", !options.noCache,
                                showStatus};
  // Wrong usage is reported before any file is looked at.
  options.namedShapes();
  showStatus("reading the model");
  std::shared_ptr<const InputFile> file = InputFile::open(options.model);
  if (isArtifact(file->bytes())) {
    Artifact artifact = readArtifact(file);
    file->requireUnchanged();
    checkOptionsSuitArtifact(artifact, options);
    Binding binding(artifact.program.signature, options.files, artifact.weights, printMessage);
    require(binding, needed);
    return {std::move(artifact), std::move(binding)};
  }
  Compilation compilation(printMessage);
  Binding binding = readAndBind(compilation, file, options, needed);
  return {compilation.compile(compileOptions), std::move(binding)};
}

} // namespace faltung::tool
