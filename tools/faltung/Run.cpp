#include "Commands.h"
#include "Console.h"
#include "Execution.h"
#include "Expectations.h"
#include "OpenModel.h"
#include "ProtectInputs.h"
#include "runtime/Descriptions.h"
#include "support/DecodeText.h"
#include "tensor_files/Elements.h"

#include "llvm/ADT/StringSet.h"

#include <cmath>

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

struct RunOptions : ModelOptions {
  std::string output;
  std::string expect;
  double tolerance = -1;
  bool usesResultNames = false;
};

/// What the output file calls each result.
std::vector<std::string> keysOf(const Signature &signature, bool usesResultNames) {
  constexpr size_t longestKey = 1000;
  std::vector<std::string> keys;
  llvm::StringSet<> taken;
  for (auto [index, result] : llvm::enumerate(signature.results)) {
    std::string position = "result" + std::to_string(index);
    bool isNamed = (usesResultNames || signature.namesResults) && !result.name.empty();
    std::string &key = keys.emplace_back(isNamed ? result.name : position);
    bool isUsable = isUtf8(key) && printable(key, longestKey) == key && key != "__metadata__";
    if (isUsable && taken.insert(key).second)
      continue;
    if (usesResultNames)
      throw Error("--result-names cannot call " + position + " '" + printable(key) + "': " +
                  (isUsable ? "an earlier result has that name" : "a file cannot hold that name"));
    // Nobody has asked for names, so they must not stand in the way.
    return keysOf({.results = signature.results}, /*usesResultNames=*/false);
  }
  return keys;
}

/// Such as "result0 (logits)". JAX calls a lone result "result", which says nothing.
std::string labelOf(const Signature &signature, size_t index) {
  const std::string &name = signature.results[index].name;
  return "result" + std::to_string(index) +
         (name.empty() || name == "result" ? "" : " (" + printable(name) + ")");
}

std::string formatScalar(tensor_files::Scalar value, ElementType type) {
  char text[64];
  std::snprintf(text, sizeof text, isFloat(type) || isComplex(type) ? "%.6Lg" : "%.0Lf", value);
  return text;
}

/// The first values, and the range of a tensor that has more.
std::string summarize(const Tensor &tensor) {
  constexpr int64_t shown = 8;
  const ElementType type = tensor.type().element;
  const int64_t count = tensor_files::scalarCountOf(tensor.type());
  std::string text = tensor.type().str() + " = [";
  for (int64_t i = 0; i < std::min(count, shown); ++i) {
    tensor_files::Scalar value = tensor_files::loadScalar(tensor, i);
    if (isComplex(type) && i % 2 == 1)
      text += (std::signbit(value) ? "" : "+") + formatScalar(value, type) + "i";
    else
      text += (i > 0 ? ", " : "") + formatScalar(value, type);
  }
  if (count <= shown || isComplex(type))
    return text + (count <= shown ? "]" : ", ...]");

  tensor_files::Scalar lowest = HUGE_VALL, highest = -HUGE_VALL, sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    tensor_files::Scalar value = tensor_files::loadScalar(tensor, i);
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
    sum += value;
  }
  return text + ", ...], min " + formatScalar(lowest, type) + ", max " +
         formatScalar(highest, type) + ", mean " + formatScalar(sum / count, ElementType::F64);
}

void run(const RunOptions &options) {
  protectInputs(options.output, options, Replacing::Nothing, {options.expect});
  // A path that cannot be written is found out before the work, not after it.
  std::optional<OutputFile> output;
  if (!options.output.empty())
    output.emplace(options.output);
  OpenedModel opened = openModel(openFile(options), options, Needed::Everything);
  const Size &size = opened.sizes.front();
  auto model = std::make_shared<const Model>(size.artifact, loadOptionsOf(options.settings));
  const Signature &signature = model->signature();
  tensor_files::checkWritable(options.output, size.resultTypes());
  std::vector<std::string> keys = keysOf(signature, options.usesResultNames);
  SpareMemory memory(*model, loadOptionsOf(options.settings));
  std::optional<Expectations> expectations;
  if (!options.expect.empty())
    expectations.emplace(options.expect, signature, memory);

  ArgumentValues weights =
      size.pick(opened.load(/*weights=*/true, std::bind_front(&SpareMemory::keepWeight, &memory)));
  Instance instance(model, std::move(weights), showingProgress("preparing the weights"));
  Execution execution(instance, size.pick(opened.load(/*weights=*/false)),
                      loadOptionsOf(options.settings).memoryLimit);
  execution.run(showingProgress("running"));

  std::vector<tensor_files::NamedTensor> results;
  std::string report;
  for (auto [index, result] : llvm::enumerate(execution.results())) {
    results.push_back({keys[index], result});
    if (!output)
      report += labelOf(signature, index) + ": " + summarize(result) + "\n";
  }
  bool matches =
      !expectations || expectations->check(execution.results(), options.tolerance, report);
  if (!report.empty())
    printBeside(options.output, report.substr(0, report.size() - 1));
  if (!matches)
    throw Error("the results differ from " + options.expect +
                (output ? "; nothing is written" : ""));
  if (output) {
    showStatus("writing the results");
    tensor_files::writeTensorFile(*output, results);
    output->commit();
  }
}

} // namespace

void addRunCommand(CommandLine &commandLine) {
  auto options = std::make_shared<RunOptions>();
  Subcommand command = commandLine.add("run", "Run a model on the CPU");
  options->declare(command);
  command.text("-o,--output", "FILE", options->output,
               ".npz, .npy or .safetensors (default: print a summary)");
  command.flag("--result-names", options->usesResultNames,
               "Write results under the model's names for them, not as result0, result1, ...");
  command.text("--expect", "FILE", options->expect, "Fail unless the results match these");
  command.number("--tolerance", "ERROR", options->tolerance,
                 "The largest max|got - want| / max|want| (default for f32: 1e-3)");
  command.example(
      "faltung run model.mlir --weights model.safetensors --input x.npy --output y.npy");
  command.action([options] { run(*options); });
}

} // namespace faltung::tool
