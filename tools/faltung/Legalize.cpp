#include "Commands.h"
#include "Console.h"
#include "Execution.h"
#include "OpenModel.h"
#include "OpenOnnx.h"
#include "ProtectInputs.h"
#include "WriteProgram.h"
#include "conv/Profile.h"
#include "driver/Legalization.h"
#include "driver/WriteFile.h"
#include "graph/SpecializeShapes.h"
#include "runtime/OutputFile.h"
#include "support/FileKind.h"
#include "targets/onnx/Target.h"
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

constexpr const Option *onnxOptions[] = {&onnx::opsetOption, &onnx::externalWeightsOption};

struct Run {
  /// The values of the arguments that are not weights with a value of their own.
  std::vector<Tensor> inputs;
  /// The values of the others.
  std::vector<Tensor> weights;
  std::vector<Tensor> results;
};

/// Runs a model on the files that were given. Its other arguments take `inputs` in order, and then
/// seeded values.
Run runOnCpu(const std::shared_ptr<const InputFile> &source, ModelOptions options,
             llvm::ArrayRef<Tensor> inputs = {}) {
  for (const Option *option : onnxOptions)
    options.settings.reset(*option);
  // Winograd's errors would hide those of the rewrites.
  options.settings.set(mathOption, "strict");
  // The limit is that of another back end, and the original is to be run as it is.
  options.settings.reset(memoryLimitOption);
  OpenedModel opened = compileAnew(source, options, Needed::Nothing);
  auto model =
      std::make_shared<const Model>(opened.sizes.front().artifact, loadOptionsOf(options.settings));
  Run run;
  ArgumentValues weights = opened.sizes.front().pick(opened.load(/*weights=*/true));
  ArgumentValues others = opened.sizes.front().pick(opened.load(/*weights=*/false));
  for (auto [index, argument] : llvm::enumerate(model->signature().arguments)) {
    std::optional<Tensor> &value = (argument.isWeight() ? weights : others)[index];
    if (argument.isWeight() && value) {
      run.weights.push_back(*value);
      continue;
    }
    if (!value)
      value = inputs.empty() ? draw(argument.type, index) : inputs.consume_front();
    run.inputs.push_back(*value);
  }
  Instance instance(model, std::move(weights));
  Execution execution(instance, std::move(others));
  CallOptions call = showingProgress("verifying");
  call.ignoresChecks = true;
  execution.run(call);
  run.results = execution.results();
  return run;
}

bool hasFiniteElement(const Tensor &tensor) {
  return llvm::any_of(llvm::seq(scalarCountOf(tensor.type())),
                      [&](int64_t i) { return std::isfinite(loadScalar(tensor, i)); });
}

void verify(const std::shared_ptr<const InputFile> &original,
            const std::shared_ptr<const InputFile> &legalized, const LegalizeOptions &options) {
  Run first;
  try {
    first = runOnCpu(original, options);
  } catch (const Error &) {
    printMessage("note: nothing is written, as --verify cannot run the model:");
    throw;
  }
  Run second;
  if (isOnnx(legalized->bytes())) {
    // It has its weights and its shapes, and no other entry.
    ModelOptions own;
    own.model = "-";
    own.settings.set(noCacheOption, options.settings.text(noCacheOption));
    second = runOnCpu(legalized, own, first.inputs);
  } else if (isOnnx(original->bytes())) {
    // The text takes the weights as arguments, after the inputs.
    ModelOptions own = options;
    own.files = {};
    own.shapes.clear();
    llvm::append_range(first.inputs, first.weights);
    second = runOnCpu(legalized, own, first.inputs);
  } else {
    second = runOnCpu(legalized, options);
  }

  bool allMatch = true;
  for (auto [index, got, want] : llvm::enumerate(second.results, first.results)) {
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

void writeOnnx(const LegalizeOptions &options, OutputFile &output) {
  ModelOptions forTarget = options;
  forTarget.settings.set(targetOption, onnx::target.name);
  forTarget.settings.set(onnx::profileOption, options.profile);
  std::shared_ptr<const InputFile> file = openFile(options);
  std::vector<File> files = compileProgram(file, forTarget, options.output, output);
  if (!options.verify)
    return saveProgram(std::move(files), output);
  if (files.size() > 1)
    throw Error("--verify cannot read back a model whose weights are external; nothing is written");
  auto written = InputFile::fromBytes(options.output, contentOf(std::move(files.front())));
  verify(file, written, options);
  output.write(written->bytes());
  output.commit();
}

void run(const LegalizeOptions &options) {
  bool writesOnnx = llvm::StringRef(options.output).ends_with_insensitive(".onnx");
  for (const Option *option : onnxOptions)
    if (!writesOnnx && options.settings.isGiven(*option))
      throw UsageError(options.settings.spell(*option) + " is for an output that ends in .onnx");
  bool isBuiltIn = llvm::is_contained(conv::builtInProfileNames(), options.profile);
  protectInputs(options.output, options, Replacing::Nothing, {isBuiltIn ? "" : options.profile});
  OutputFile output(options.output);
  if (writesOnnx)
    return writeOnnx(options, output);
  std::shared_ptr<const InputFile> source = sourceOf(openFile(options), options);
  Compilation compilation(options.settings, printMessage);
  std::optional<Binding> binding;
  if (options.shapes.empty() && !isOnnx(source->bytes())) {
    compilation.read(source);
  } else {
    binding = readAndBind(compilation, source, options, Needed::Nothing);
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
  if (binding && isOnnx(source->bytes()))
    saveWeightsBeside(output, options.output, compilation.signature(), *binding, options);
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
  command.required("-o,--output", "FILE", options->output,
                   "The StableHLO to write, or ONNX if it ends in .onnx");
  for (const Option *option : onnxOptions)
    command.option(*option, options->settings);
  command.flag("--verify", options->verify,
               "Run both versions on the CPU, on seeded values for what is not given");
  command.example("faltung legalize model.mlir --profile conv2d -o model-2d.mlir --verify");
  command.example(
      "faltung legalize model.mlir --weights model.safetensors --profile npu -o model.onnx");
  command.action([options] { run(*options); });
}

} // namespace faltung::tool
