#include "Commands.h"
#include "Console.h"
#include "OpenModel.h"
#include "ProtectInputs.h"
#include "driver/AbsolutePaths.h"
#include "driver/TtnnTarget.h"
#include "runtime/Descriptions.h"

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

struct CompileCommandOptions : ModelOptions {
  std::string output;
  std::string target = "cpu";
  std::string conv3d = "conv2d";
};

void compileForCpu(const CompileCommandOptions &options, const OutputFile &output) {
  LoadOptions loadOptions = options.loadOptions();
  auto [artifact, binding] = openModel(options, Needed::WholeWeights);
  const Signature &signature = artifact.program.signature;
  for (size_t index : binding.weightArguments())
    if (!signature.arguments[index].isWeight())
      throw Error(describeArgument(signature, index) +
                  " was compiled as an input, so no weight can be stored for it");
  // The artifact may be for a larger machine, so only a limit that was given counts.
  if (loadOptions.memoryLimit > 0)
    for (const CodeVariant &variant : artifact.program.variants)
      checkMemoryLimit(estimateMemory(signature, variant, threadCountOf(loadOptions)).peak,
                       loadOptions.memoryLimit);

  showStatus("writing the model");
  artifact.weights = binding.load(signature, /*weights=*/true);
  removeAbsolutePaths(artifact);
  writeArtifact(artifact, [&](std::string_view bytes) { output.write(bytes); });
}

void compileForTtnn(const CompileCommandOptions &options, const OutputFile &output) {
  Compilation compilation(printMessage);
  tensor_files::Binding binding =
      readAndBind(compilation, openSource(options), options, Needed::WholeWeights);
  // The program takes the weights under the names that their file has for them.
  TtnnOptions ttnnOptions{.nativeConv3d = options.conv3d == "native"};
  ttnnOptions.weightKeys.resize(compilation.signature().arguments.size());
  for (size_t index : binding.weightArguments())
    ttnnOptions.weightKeys[index] = binding.entryOf(index)->name;

  showStatus("lowering to TTNN");
  TtnnProgram program = faltung::compileForTtnn(compilation, ttnnOptions);
  output.write(program.source);
  llvm::for_each(program.notes, printMessage);
  for (const std::string &line : program.summary)
    options.output == "-" ? printMessage(line) : printResult(line + "\n");
}

void compile(const CompileCommandOptions &options) {
  if (options.target == "ttnn" ? !options.cpus.empty() : options.conv3d == "native")
    throw UsageError("--cpu is for --target cpu, and --conv3d for --target ttnn");
  protectInputs(options.output, options,
                options.target == "cpu" ? Replacing::CompiledModel : Replacing::Nothing);
  OutputFile output(options.output);
  options.target == "ttnn" ? compileForTtnn(options, output) : compileForCpu(options, output);
  output.commit();
}

} // namespace

void addCompileCommand(CommandLine &commandLine) {
  auto options = std::make_shared<CompileCommandOptions>();
  Subcommand command =
      commandLine.add("compile", "Compile a model, with its weights if given, into one file");
  options->declare(command);
  command.required("-o,--output", "FILE", options->output, "The file to write");
  command.choice("--target", {"cpu", "ttnn"}, options->target,
                 "ttnn writes a Python program for Tenstorrent's library");
  command.choice("--conv3d", {"conv2d", "native"}, options->conv3d,
                 "For ttnn: 3D convolutions as 2D ones, or as ttnn.experimental.conv3d");
  command.example("faltung compile model.mlir --weights model.safetensors --cpu "
                  "x86-64-v3,x86-64-v4 -o model.faltung");
  command.action([options] { compile(*options); });
}

} // namespace faltung::tool
