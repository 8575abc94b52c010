#include "OpenModel.h"

#include "ChooseSizes.h"
#include "Console.h"
#include "OpenOnnx.h"
#include "Refit.h"
#include "SpareMemory.h"
#include "StoredSource.h"
#include "driver/DeriveStep.h"
#include "runtime/ArtifactFile.h"
#include "runtime/Descriptions.h"
#include "targets/cpu/Target.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "llvm/ADT/StringSet.h"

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

void checkEntry(const Signature &compiled, const ModelOptions &options) {
  if (std::string entry = options.settings.text(entryOption);
      !entry.empty() && entry != compiled.entry)
    options.refuseForCompiled("--entry " + entry, ", for @" + printable(compiled.entry));
}

/// What was settled at compile time cannot be changed, and is never silently ignored.
void checkOptionsSuitArtifact(const Artifact &artifact, const ModelOptions &options) {
  const Options &settings = options.settings;
  if (!settings.text(argumentTypesOption).empty())
    options.refuseForCompiled("--argument-types", "");
  if (asksForStream(settings))
    options.refuseForCompiled("--stream-axis", "");
  checkEntry(artifact.program.signature, options);
  if (settings.flag(cpu::tuneOption))
    options.refuseForCompiled("--tune", "");
  if (settings.text(mathOption) == "strict" && artifact.source.math != "strict")
    options.refuseForCompiled("--math strict", ", with fast math");
}

/// Of the code that it has, --cpu selects some.
void selectCode(Program &program, const ModelOptions &options) {
  if (!options.settings.isGiven(cpu::cpuOption))
    return;
  std::vector<CodeVariant> selected;
  for (const std::string &name : options.settings.list(cpu::cpuOption)) {
    std::string level = cpu::findCpu(name)->name;
    auto found = std::ranges::find(program.variants, level, &CodeVariant::cpu);
    if (found == program.variants.end())
      options.refuseForCompiled("--cpu " + name, ", with no code for " + level);
    selected.push_back(*found);
  }
  program.variants = std::move(selected);
}

/// What all sizes of a model are read from.
struct Readable {
  Readable(const std::shared_ptr<const InputFile> &file, const ModelOptions &options)
      : file(file), onnx(openOnnx(*file, options)) {
    if (!isArtifact(file->bytes()))
      return;
    compiled = chooseSource(file, options);
    checkEntry(compiled->program.signature, options);
  }

  std::shared_ptr<const InputFile> file;
  /// Both are null for StableHLO.
  std::unique_ptr<const onnx::ModelFile> onnx;
  std::shared_ptr<const Artifact> compiled;
};

/// Reads the source of a compiled model, with the weights that it stores.
void readCompiled(Compilation &compilation, const Artifact &artifact, const InputFile &file) {
  readStoredSource(compilation, artifact, file.name(), KeptShapes::OfWeights);
  llvm::SmallVector<size_t> weights;
  for (auto [index, argument] : llvm::enumerate(artifact.program.signature.arguments))
    if (argument.isWeight())
      weights.push_back(index);
  compilation.markAsParameters(weights);
  compilation.weights().load = [stored = artifact.weights](const Signature &) { return stored; };
}

Binding bindSize(Compilation &compilation, const Readable &source, const NamedShapes &shapes,
                 const tensor_files::GivenFiles &files, Needed needed, const MessageSink &note) {
  if (source.compiled) {
    readCompiled(compilation, *source.compiled, *source.file);
  } else {
    if (source.onnx)
      compilation.import(*source.onnx, inputShapesOf(*source.onnx, shapes, files));
    else
      compilation.read(source.file);
    compilation.selectEntry();
  }
  for (const auto &[name, shape] : shapes)
    compilation.setArgumentShape(tensor_files::findArgument(compilation.signature(), name), shape);

  Signature signature = compilation.signature();
  Binding binding(signature, files, compilation.weights().load(signature), note);
  require(binding, needed);
  compilation.markAsParameters(binding.weightArguments());
  for (size_t index = 0; index < signature.arguments.size(); ++index)
    if (isDynamic(signature.arguments[index].type) && binding.entryOf(index))
      compilation.setArgumentShape(index, binding.entryOf(index)->type.shape);
  return binding;
}

OpenedModel compile(const std::shared_ptr<const InputFile> &file, const ModelOptions &options,
                    Needed needed, Purpose purpose) {
  std::vector<NamedShapes> named =
      purpose == Purpose::Running ? std::vector{options.namedShapes()} : options.namedSizes();
  if (named.size() > 1 && asksForStream(options.settings))
    throw UsageError("--shape names several sizes, but a stream has only one");
  // What holds for every size is said once.
  MessageSink note = [said = std::make_shared<llvm::StringSet<>>()](const std::string &message) {
    if (said->insert(message).second)
      printMessage(message);
  };
  Readable source(file, options);
  std::optional<Binding> binding;
  auto compileSize = [&](const NamedShapes &shapes) {
    Compilation compilation(options.settings, note, showStatus);
    binding = bindSize(compilation, source, shapes, options.files, needed, note);
    return std::get<Artifact>(std::move(compilation.compile("-", purpose).files.front().content));
  };
  Sizes sizes(compileSize(named.front()));
  for (const NamedShapes &shapes : llvm::drop_begin(named))
    sizes.add(compileSize(shapes));
  return {{sizes.all().begin(), sizes.all().end()}, sizes.signature(), std::move(*binding)};
}

OpenedModel openCompiled(const std::shared_ptr<const InputFile> &file, const ModelOptions &options,
                         Needed needed, Purpose purpose) {
  Sizes held = readArtifact(file);
  file->requireUnchanged();
  checkOptionsSuitArtifact(held.first(), options);
  Signature accepted = held.signature();
  if (const std::optional<StreamLayout> &stream = accepted.stream)
    accepted.arguments[stream->argument].type.shape[stream->input.dimension] = -1;
  Binding binding(accepted, options.files, held.weights(), printMessage);
  require(binding, needed);

  std::vector<Size> sizes = purpose == Purpose::Running
                                ? std::vector{chooseSize(held, options, &binding)}
                                : chooseSizes(held, options, &binding);
  for (Size &size : sizes) {
    auto artifact = std::make_shared<Artifact>(*size.artifact);
    selectCode(artifact->program, options);
    if (refit(*artifact, options, purpose))
      releaseCompilerMemory();
    size.artifact = artifact;
  }
  return {std::move(sizes), std::move(accepted), std::move(binding)};
}

} // namespace

std::shared_ptr<const InputFile> openFile(const ModelOptions &options) {
  options.namedSizes();
  showStatus("reading the model");
  return InputFile::open(options.model);
}

std::shared_ptr<const InputFile> sourceOf(const std::shared_ptr<const InputFile> &file,
                                          const ModelOptions &options) {
  return isArtifact(file->bytes()) ? storedSourceOf(*chooseSource(file, options), file->name())
                                   : file;
}

Binding readAndBind(Compilation &compilation, const std::shared_ptr<const InputFile> &file,
                    const ModelOptions &options, Needed needed) {
  return bindSize(compilation, {file, options}, options.namedShapes(), options.files, needed,
                  printMessage);
}

ArgumentValues OpenedModel::load(bool weights,
                                 const std::function<Tensor(const Tensor &)> &keep) const {
  showStatus(weights ? "reading the weights" : "reading the inputs");
  ArgumentValues values = binding.load(signature, weights, keep);
  values.resize(signature.arguments.size());
  return values;
}

OpenedModel compileAnew(const std::shared_ptr<const InputFile> &file, const ModelOptions &options,
                        Needed needed, Purpose purpose) {
  OpenedModel opened = compile(file, options, needed, purpose);
  if (options.settings.isGiven(memoryLimitOption) ||
      !opened.sizes.front().artifact->program.variants.front().plan.empty())
    releaseCompilerMemory();
  return opened;
}

OpenedModel openModel(const std::shared_ptr<const InputFile> &file, const ModelOptions &options,
                      Needed needed, Purpose purpose) {
  return (isArtifact(file->bytes()) ? openCompiled : compileAnew)(file, options, needed, purpose);
}

} // namespace faltung::tool
