#include "WriteProgram.h"

#include "Console.h"
#include "OpenModel.h"
#include "ProtectInputs.h"
#include "driver/WriteFile.h"

using namespace faltung::runtime;

namespace faltung::tool {

std::vector<File> compileProgram(const std::shared_ptr<const InputFile> &file,
                                 const ModelOptions &options, const std::string &path,
                                 const OutputFile &destination) {
  Compilation compilation(options.settings, printMessage, showStatus);
  tensor_files::Binding binding =
      readAndBind(compilation, sourceOf(file, options), options, Needed::WholeWeights);
  stablehlo::Weights &weights = compilation.weights();
  weights.keys.resize(compilation.signature().arguments.size());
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
  return std::move(output.files);
}

void saveProgram(std::vector<File> files, OutputFile &destination) {
  showStatus("writing the model");
  saveFiles(std::move(files), destination);
}

} // namespace faltung::tool
