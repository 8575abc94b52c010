#include "Commands.h"
#include "Console.h"
#include "OpenModel.h"
#include "ProtectInputs.h"
#include "WriteProgram.h"
#include "driver/WriteFile.h"
#include "runtime/ArtifactFile.h"
#include "runtime/Descriptions.h"

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

struct CompileCommandOptions : ModelOptions {
  std::string output;
};

/// MODEL may be compiled already. It then keeps its code, and takes the given weights.
void writeCompiledModel(const std::shared_ptr<const InputFile> &file, const ModelOptions &options,
                        OutputFile &destination) {
  OpenedModel opened = openModel(file, options, Needed::WholeWeights, Purpose::Saving);
  for (size_t index : opened.binding.weightArguments())
    if (!opened.signature.arguments[index].isWeight())
      throw Error(describeArgument(opened.signature, index) +
                  " was compiled as an input, so no weight can be stored for it");
  for (Size &size : opened.sizes) {
    auto artifact = std::make_shared<Artifact>(*size.artifact);
    removeAbsolutePaths(*artifact);
    size.artifact = artifact;
  }
  Sizes sizes = withWeights(opened.sizes, opened.load(/*weights=*/true));
  showStatus("writing the model");
  writeArtifact(sizes, [&](std::string_view piece) { destination.write(piece); });
  destination.commit();
}

void compile(const CompileCommandOptions &options) {
  bool makesArtifact = chooseTarget(options.settings).makesArtifact;
  protectInputs(options.output, options,
                makesArtifact ? Replacing::CompiledModel : Replacing::Nothing);
  // A path that cannot be written is found out before the work, not after it.
  OutputFile destination(options.output);
  if (makesArtifact)
    writeCompiledModel(openFile(options), options, destination);
  else
    saveProgram(compileProgram(openFile(options), options, options.output, destination),
                destination);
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
