#include "WriteProgram.h"

#include "Console.h"
#include "OpenModel.h"
#include "OpenOnnx.h"
#include "ProtectInputs.h"
#include "driver/WriteFile.h"
#include "support/FileKind.h"

using namespace faltung::runtime;

namespace faltung::tool {

std::vector<File> compileProgram(const std::shared_ptr<const InputFile> &file,
                                 const ModelOptions &options, const std::string &path,
                                 const OutputFile &destination) {
  Compilation compilation(options.settings, printMessage, showStatus);
  bool holdsWeights = chooseTarget(options.settings).holdsWeights;
  tensor_files::Binding binding = readAndBind(
      compilation, holdsWeights ? file : sourceOf(file, options), options, Needed::WholeWeights);
  stablehlo::Weights &weights = compilation.weights();
  Signature asRead = compilation.signature();
  weights.keys.resize(asRead.arguments.size());
  for (size_t index : binding.weightArguments())
    weights.keys[index] = binding.entryOf(index)->name;
  weights.load = [binding](const Signature &signature) {
    showStatus("reading the weights");
    return binding.load(signature, /*weights=*/true);
  };
  Output output = compilation.compile(destination.isStream() ? "-" : destination.name());

  for (const File &other : llvm::drop_begin(output.files))
    protectInputs(other.name, options, Replacing::Nothing);
  for (const std::string &line : output.summary)
    printBeside(path, line);
  if (!holdsWeights && isOnnx(file->bytes()))
    saveWeightsBeside(destination, path, asRead, binding, options);
  return std::move(output.files);
}

void saveProgram(std::vector<File> files, OutputFile &destination) {
  showStatus("writing the model");
  saveFiles(std::move(files), destination);
}

} // namespace faltung::tool
