#include "Commands.h"
#include "Console.h"
#include "OpenModel.h"
#include "ProtectInputs.h"
#include "driver/WriteFile.h"
#include "runtime/Descriptions.h"

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

struct CompileCommandOptions : ModelOptions {
  std::string output;
};

ArgumentValues loadWeights(const tensor_files::Binding &binding, const Signature &signature) {
  showStatus("reading the weights");
  return binding.load(signature, /*weights=*/true);
}

/// Keeps the code of a compiled model, and gives it other weights.
Output rebind(const std::shared_ptr<const InputFile> &file, const CompileCommandOptions &options) {
  auto [artifact, binding] = openModel(file, options, Needed::WholeWeights, Purpose::Saving);
  const Signature &signature = artifact.program.signature;
  for (size_t index : binding.weightArguments())
    if (!signature.arguments[index].isWeight())
      throw Error(describeArgument(signature, index) +
                  " was compiled as an input, so no weight can be stored for it");
  artifact.weights = loadWeights(binding, signature);
  return {.files = {{options.output, std::move(artifact)}}};
}

Output compileSource(const std::shared_ptr<const InputFile> &source, const ModelOptions &options,
                     const OutputFile &destination) {
  Compilation compilation(options.settings, printMessage, showStatus);
  tensor_files::Binding binding = readAndBind(compilation, source, options, Needed::WholeWeights);
  stablehlo::Weights &weights = compilation.weights();
  weights.keys.resize(compilation.signature().arguments.size());
  for (size_t index : binding.weightArguments())
    weights.keys[index] = binding.entryOf(index)->name;
  weights.load = [binding](const Signature &signature) { return loadWeights(binding, signature); };
  return compilation.compile(destination.isStream() ? "-" : destination.name());
}

void compile(const CompileCommandOptions &options) {
  bool makesArtifact = chooseTarget(options.settings).makesArtifact;
  protectInputs(options.output, options,
                makesArtifact ? Replacing::CompiledModel : Replacing::Nothing);
  // A path that cannot be written is found out before the work, not after it.
  OutputFile destination(options.output);
  std::shared_ptr<const InputFile> model = openFile(options);
  Output output = makesArtifact && isArtifact(model->bytes())
                      ? rebind(model, options)
                      : compileSource(sourceOf(model), options, destination);

  for (const File &other : llvm::drop_begin(output.files))
    protectInputs(other.name, options, Replacing::Nothing);
  for (const std::string &line : output.summary)
    printBeside(options.output, line);
  showStatus("writing the model");
  saveFiles(std::move(output.files), destination);
}

} // namespace

void addCompileCommand(CommandLine &commandLine) {
  auto options = std::make_shared<CompileCommandOptions>();
  Subcommand command =
      commandLine.add("compile", "Compile a model, with its weights if given, into one file");
  options->declare(command);
  command.required("-o,--output", "FILE", options->output, "The file to write");
  options->declareTargets(command);
  command.example("faltung compile model.mlir --weights model.safetensors --cpu "
                  "x86-64-v3,x86-64-v4 -o model.faltung");
  command.action([options] { compile(*options); });
}

} // namespace faltung::tool
