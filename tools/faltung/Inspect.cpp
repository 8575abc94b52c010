#include "Commands.h"
#include "Console.h"
#include "JsonText.h"
#include "OpenModel.h"
#include "runtime/Descriptions.h"
#include "runtime/LoadOptions.h"
#include "runtime/MemoryEstimate.h"
#include "targets/Report.h"

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

struct InspectOptions : ModelOptions {
  bool asJson = false;
  bool printSource = false;
  bool explains = false;
};

Json streamToJson(const Signature &signature) {
  if (!signature.stream)
    return nullptr;
  auto toJson = [](const StreamPort &port) -> Json {
    return {{"dimension", port.dimension}, {"slab", port.slab}, {"first", port.first}};
  };
  Json::array_t results;
  llvm::transform(signature.stream->results, std::back_inserter(results), toJson);
  return {{"argument", signature.stream->argument},
          {"input", toJson(signature.stream->input)},
          {"results", std::move(results)}};
}

Json sizeToJson(const Size &size, int threads) {
  auto toJson = [](const std::vector<TensorType> &types) {
    Json::array_t texts;
    llvm::transform(types, std::back_inserter(texts), std::mem_fn(&TensorType::str));
    return texts;
  };
  const CodeVariant &variant = reportedVariant(size.artifact->program);
  return {{"inputs", toJson(size.inputTypes())},
          {"results", toJson(size.resultTypes())},
          {"flops", countToJson(flopsOf(variant))},
          {"peak", estimateMemory(size.signature(), variant, threads).peak}};
}

/// All but "sizes" is about the first.
Json toJson(const std::vector<Size> &chosen, int threads, bool explains) {
  const Artifact &artifact = *chosen.front().artifact;
  const Signature &signature = artifact.program.signature;
  const CodeVariant &variant = reportedVariant(artifact.program);
  Json::array_t sizes, arguments, results, checks, cpus, layers, plan;
  for (const Size &size : chosen)
    sizes.push_back(sizeToJson(size, threads));
  for (auto [index, argument] : llvm::enumerate(signature.arguments))
    arguments.push_back({{"name", argument.name},
                         {"type", argument.type.str()},
                         {"argument_type", nameOf(argument.argumentType)},
                         {"stored", artifact.weights[index].has_value()},
                         {"read_by_each_call", variant.argumentUses[index].run}});
  for (const Result &result : signature.results)
    results.push_back({{"name", result.name}, {"type", result.type.str()}});
  for (const Check &check : signature.checks)
    checks.push_back({{"message", check.message}, {"kind", check.isOfIndex ? "index" : "value"}});
  for (const CodeVariant &other : artifact.program.variants)
    cpus.emplace_back(other.cpu);
  for (const Layer &layer : variant.layers) {
    layers.push_back(layerToJson(layer));
    if (explains)
      layers.back()["reasons"] = layer.reasons;
  }
  for (const PlanEntry &entry : variant.plan) {
    Json &fields = plan.emplace_back(entry.texts);
    fields.update(entry.numbers);
  }
  MemoryEstimate memory = estimateMemory(signature, variant, threads);
  return {{"entry", signature.entry},
          {"sizes", std::move(sizes)},
          {"arguments", std::move(arguments)},
          {"results", std::move(results)},
          {"checks", std::move(checks)},
          {"cpus", std::move(cpus)},
          {"cpu", variant.cpu},
          {"threads", threads},
          {"flops", countToJson(flopsOf(variant))},
          {"layers", std::move(layers)},
          {"streaming", std::move(plan)},
          {"stream", streamToJson(signature)},
          {"temporary_file", variant.memory.file},
          {"memory",
           {{"peak", memory.peak},
            {"inputs", memory.inputs},
            {"results", memory.results},
            {"kept_weights", memory.keptWeights},
            {"prepared", memory.prepared},
            {"arena", memory.arena},
            {"state", memory.state},
            {"file_pages", memory.filePages},
            {"scratch", memory.scratch}}}};
}

void inspect(const InspectOptions &options) {
  int threads = threadCountOf(loadOptionsOf(options.settings));
  std::vector<Size> sizes =
      openModel(openFile(options), options, Needed::Nothing, Purpose::Inspecting).sizes;
  const Artifact &artifact = *sizes.front().artifact;
  if (options.printSource)
    printResult(std::string(artifact.source.bytes));
  else
    printResult(
        options.asJson
            ? formatReport(toJson(sizes, threads, options.explains))
            : describeSizes(sizes, threads) + describeArtifact(artifact, threads) +
                  (options.explains ? describeReasons(reportedVariant(artifact.program)) : ""));
}

} // namespace

void addInspectCommand(CommandLine &commandLine) {
  auto options = std::make_shared<InspectOptions>();
  Subcommand command = commandLine.add(
      "inspect", "Print a model's signature, layers, algorithms, FLOPs, tasks and peak memory");
  options->declare(command);
  command.flag("--json", options->asJson, "Print JSON");
  command.flag("--explain", options->explains, "Also say why each convolution has its plan");
  command.flag("--source", options->printSource,
               "Print the StableHLO that it was compiled from instead");
  command.example("faltung inspect model.faltung");
  command.action([options] { inspect(*options); });
}

} // namespace faltung::tool
