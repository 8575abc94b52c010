#include "Commands.h"
#include "Console.h"
#include "Execution.h"
#include "OpenModel.h"
#include "ProtectInputs.h"
#include "conv/Profile.h"
#include "driver/Legalization.h"
#include "graph/SpecializeShapes.h"
#include "runtime/OutputFile.h"
#include "tensor_files/Comparison.h"
#include "tensor_files/Elements.h"
#include "tensor_files/RandomTensor.h"

#include "llvm/ADT/StringExtras.h"

using namespace faltung::runtime;
using namespace faltung::tensor_files;

namespace faltung::tool {
namespace {

struct LegalizeOptions : ModelOptions {
  std::string profile;
  std::string output;
  bool verify = false;
};

/// Vectors are made positive, since a batch norm takes the root of one.
Tensor draw(const TensorType &type, uint64_t seed) {
  Tensor tensor = randomTensor(type, seed, deviationFor(type));
  if (type.shape.size() == 1)
    for (int64_t i : llvm::seq(scalarCountOf(type)))
      storeScalar(tensor, i, std::abs(loadScalar(tensor, i)));
  return tensor;
}

/// Runs a model on the files that were given, and on seeded values for its other arguments.
std::vector<Tensor> runOnCpu(const std::shared_ptr<const InputFile> &source, ModelOptions options) {
  // Winograd's errors would hide those of the rewrites.
  options.settings.set(mathOption, "strict");
  // The limit is that of another back end, and the original is to be run as it is.
  options.settings.reset(memoryLimitOption);
  OpenedModel opened = openModel(source, options, Needed::Nothing);
  auto model =
      std::make_shared<const Model>(opened.sizes.front().artifact, loadOptionsOf(options.settings));
  auto valuesOf = [&](bool weights) {
    ArgumentValues values = opened.sizes.front().pick(opened.load(weights));
    for (auto [index, argument] : llvm::enumerate(model->signature().arguments))
      if (argument.isWeight() == weights && !values[index])
        values[index] = draw(argument.type, index);
    return values;
  };
  Instance instance(model, valuesOf(/*weights=*/true));
  Execution execution(instance, valuesOf(/*weights=*/false));
  CallOptions call = showingProgress("verifying");
  call.ignoresChecks = true;
  execution.run(call);
  return execution.results();
}

bool hasFiniteElement(const Tensor &tensor) {
  return llvm::any_of(llvm::seq(scalarCountOf(tensor.type())),
                      [&](int64_t i) { return std::isfinite(loadScalar(tensor, i)); });
}

void verify(const std::shared_ptr<const InputFile> &original,
            const std::shared_ptr<const InputFile> &legalized, const LegalizeOptions &options) {
  std::vector<Tensor> wanted, results;
  try {
    wanted = runOnCpu(original, options);
  } catch (const Error &) {
    printMessage("note: nothing is written, as --verify cannot run the model:");
    throw;
  }
  results = runOnCpu(legalized, options);

  bool allMatch = true;
  for (auto [index, got, want] : llvm::enumerate(results, wanted)) {
    if (want.type().elementCount() != 0 && !hasFiniteElement(want))
      throw Error(
          "result" + std::to_string(index) +
          " of the original has no finite element, so nothing was verified or written; give real "
          "values with --input and --weights");
    double error = relativeError(got, want), limit = defaultTolerance(want.type().element);
    allMatch &= error <= limit;
    printBeside(options.output,
                llvm::formatv("result{0} {1} the original's: error {2:e1}, tolerance {3:e1}", index,
                              error <= limit ? "matches" : "differs from", error, limit));
  }
  if (!allMatch)
    throw Error("the rewritten model's results differ from the original's; nothing is written");
}

void run(const LegalizeOptions &options) {
  bool isBuiltIn = llvm::is_contained(conv::builtInProfileNames(), options.profile);
  protectInputs(options.output, options, Replacing::Nothing, {isBuiltIn ? "" : options.profile});
  OutputFile output(options.output);
  std::shared_ptr<const InputFile> source = sourceOf(openFile(options), options);
  Compilation compilation(options.settings, printMessage);
  if (options.shapes.empty()) {
    compilation.read(source);
  } else {
    readAndBind(compilation, source, options, Needed::Nothing);
    compilation.run(ErrorKind::Invalid,
                    [&] { return graph::specializeShapes(compilation.module()); });
  }

  showStatus("rewriting");
  Legalization result = legalize(compilation, options.profile);
  for (const std::string &line : result.report)
    printBeside(options.output, line);
  if (options.verify)
    verify(source, InputFile::fromBytes(options.output, result.text), options);
  output.write(result.text);
  output.commit();
}

} // namespace

void addLegalizeCommand(CommandLine &commandLine) {
  auto options = std::make_shared<LegalizeOptions>();
  Subcommand command =
      commandLine.add("legalize", "Rewrite a model to the convolutions that a back end accepts");
  options->declare(command);
  command.required("--profile", "NAME|FILE", options->profile,
                   llvm::join(conv::builtInProfileNames(), ", ") + ", or a JSON file");
  command.required("-o,--output", "FILE", options->output, "The StableHLO to write");
  command.flag("--verify", options->verify,
               "Run both versions on the CPU, on seeded values for what is not given");
  command.example("faltung legalize model.mlir --profile conv2d -o model-2d.mlir --verify");
  command.action([options] { run(*options); });
}

} // namespace faltung::tool
