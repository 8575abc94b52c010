#include "OpenModel.h"

#include "Console.h"
#include "Refit.h"
#include "SpareMemory.h"
#include "driver/DeriveStep.h"
#include "runtime/Descriptions.h"
#include "targets/cpu/Target.h"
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
  const Options &settings = options.settings;
  auto refuse = [&](const std::string &option, const std::string &fact) {
    throw Error(options.model + " is already compiled" + fact + ", so " + option +
                " cannot apply to it");
  };
  if (!settings.text(argumentTypesOption).empty())
    refuse("--argument-types", "");
  if (asksForStream(settings))
    refuse("--stream-axis", "");
  if (std::string entry = settings.text(entryOption); !entry.empty() && entry != signature.entry)
    refuse("--entry " + entry, ", for @" + printable(signature.entry));
  if (settings.text(mathOption) == "strict" && artifact.source.math != "strict")
    refuse("--math strict", ", with fast math");
  for (const auto &[name, shape] : options.namedShapes())
    if (const TensorType &type =
            signature.arguments[tensor_files::findArgument(signature, name)].type;
        type.shape != shape)
      refuse("--shape", ", with " + name + " as " + type.str());

  // Of the code that it has, --cpu selects some.
  if (!settings.isGiven(cpu::cpuOption))
    return;
  std::vector<CodeVariant> selected;
  for (const std::string &name : settings.list(cpu::cpuOption)) {
    std::string level = cpu::findCpu(name)->name;
    auto found = llvm::find_if(artifact.program.variants,
                               [&](const CodeVariant &variant) { return variant.cpu == level; });
    if (found == artifact.program.variants.end())
      refuse("--cpu " + name, ", with no code for " + level);
    selected.push_back(*found);
  }
  artifact.program.variants = std::move(selected);
}

OpenedModel compile(const std::shared_ptr<const InputFile> &file, const ModelOptions &options,
                    Needed needed, Purpose purpose) {
  Compilation compilation(options.settings, printMessage, showStatus);
  Binding binding = readAndBind(compilation, file, options, needed);
  return {std::get<Artifact>(std::move(compilation.compile("-", purpose).files.front().content)),
          std::move(binding)};
}

} // namespace

std::shared_ptr<const InputFile> openFile(const ModelOptions &options) {
  options.namedShapes();
  showStatus("reading the model");
  return InputFile::open(options.model);
}

std::shared_ptr<const InputFile> sourceOf(const std::shared_ptr<const InputFile> &file) {
  if (!isArtifact(file->bytes()))
    return file;
  return InputFile::fromBytes(file->name(), std::string(readArtifact(file).source.bytes));
}

Binding readAndBind(Compilation &compilation, const std::shared_ptr<const InputFile> &source,
                    const ModelOptions &options, Needed needed) {
  compilation.read(source);
  compilation.selectEntry();
  for (const auto &[name, shape] : options.namedShapes())
    compilation.setArgumentShape(tensor_files::findArgument(compilation.signature(), name), shape);

  Signature signature = compilation.signature();
  Binding binding(signature, options.files, compilation.weights().load(signature), printMessage);
  require(binding, needed);
  compilation.markAsParameters(binding.weightArguments());
  for (size_t index = 0; index < signature.arguments.size(); ++index)
    if (isDynamic(signature.arguments[index].type) && binding.entryOf(index))
      compilation.setArgumentShape(index, binding.entryOf(index)->type.shape);
  return binding;
}

OpenedModel openModel(const std::shared_ptr<const InputFile> &file, const ModelOptions &options,
                      Needed needed, Purpose purpose) {
  if (isArtifact(file->bytes())) {
    Artifact artifact = readArtifact(file);
    file->requireUnchanged();
    checkOptionsSuitArtifact(artifact, options);
    Signature accepted = artifact.program.signature;
    if (const std::optional<StreamLayout> &stream = accepted.stream)
      accepted.arguments[stream->argument].type.shape[stream->input.dimension] = -1;
    Binding binding(accepted, options.files, artifact.weights, printMessage);
    require(binding, needed);
    if (refit(artifact, options, purpose))
      releaseCompilerMemory();
    return {std::move(artifact), std::move(binding)};
  }
  OpenedModel opened = compile(file, options, needed, purpose);
  if (options.settings.isGiven(memoryLimitOption) ||
      !opened.artifact.program.variants.front().plan.empty())
    releaseCompilerMemory();
  return opened;
}

} // namespace faltung::tool
