#include "targets/Report.h"

#include "runtime/CpuFeatures.h"
#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "runtime/MemoryEstimate.h"
#include "support/Table.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace faltung::runtime;

namespace faltung {
namespace {

double flopsOf(const Layer &layer) {
  return static_cast<double>(layer.flops) * static_cast<double>(layer.dispatches);
}

std::string describeSignature(const Artifact &artifact) {
  const Signature &signature = artifact.program.signature;
  Table table("lllll");
  for (size_t i = 0; i < signature.arguments.size(); ++i) {
    const Argument &argument = signature.arguments[i];
    bool isStored = i < artifact.weights.size() && artifact.weights[i];
    table.addRow({"arg" + std::to_string(i), std::string(nameOf(argument.argumentType)),
                  argument.type.str(), argument.name, isStored ? "(stored)" : ""});
  }
  for (size_t i = 0; i < signature.results.size(); ++i)
    table.addRow({"result" + std::to_string(i), "", signature.results[i].type.str(),
                  signature.results[i].name});
  std::string text = "signature of @" + printable(signature.entry) + ":\n" + table.str();
  if (!signature.checks.empty())
    text += "checks, each with the message that a call fails with:\n";
  for (const Check &check : signature.checks)
    text += "  " + printable(check.message) + "\n";
  return text;
}

std::string describeCode(const Program &program, const CodeVariant &reported) {
  Table table("lrl");
  for (const CodeVariant &variant : program.variants)
    table.addRow({variant.cpu, describeBytes(std::ssize(variant.image)),
                  &variant == &reported && program.variants.size() > 1 ? "(shown below)" : ""});
  return "code:\n" + table.str();
}

std::string describeTasks(int64_t tasks) {
  return tasks == 0 ? "" : std::to_string(tasks) + (tasks == 1 ? " task " : " tasks");
}

std::string describeLayers(const CodeVariant &variant, bool inPrepare) {
  Table table("rllrrl");
  int64_t count = 0;
  for (size_t i = 0; i < variant.layers.size(); ++i) {
    const Layer &layer = variant.layers[i];
    if (layer.inPrepare != inPrepare)
      continue;
    ++count;
    table.addRow({std::to_string(i), describeRepeats(layer.dispatches) + layer.name,
                  layer.algorithm, layer.flops > 0 ? describeFlops(flopsOf(layer)) : "",
                  describeTasks(layer.tasks), layer.location});
  }
  if (inPrepare)
    return count == 0 ? ""
                      : llvm::formatv("layers run once for each set of weights: {0}\n{1}", count,
                                      table.str())
                            .str();
  return llvm::formatv("layers of each call: {0}, with {1}\n{2}", count,
                       describeFlops(faltung::flopsOf(variant)), table.str());
}

std::string describeStream(const Signature &signature) {
  if (!signature.stream)
    return "";
  Table table("ll");
  auto addPort = [&](const std::string &name, const StreamPort &port) {
    table.addRow({name, llvm::formatv("dimension {0}, {1} in each step, from position {2}",
                                      port.dimension, port.slab, port.first)});
  };
  addPort("arg" + std::to_string(signature.stream->argument), signature.stream->input);
  for (auto [index, port] : llvm::enumerate(signature.stream->results))
    addPort("result" + std::to_string(index), port);
  return "each call is one step of a stream:\n" + table.str();
}

std::string describeSpan(const std::string &first, const std::string &last) {
  return first.empty() || first == last ? last : first + (last.empty() ? "" : " to " + last);
}

/// Takes a copy, in which the fields that a file lacks read as empty.
std::vector<std::string> describePlanEntry(PlanEntry entry) {
  auto &[texts, numbers] = entry;
  if (texts["kind"] == "region")
    return {"region",
            llvm::formatv("dimension {0} of length {1} in slabs of {2}: {3} steps, carrying {4}",
                          numbers["dimension"], numbers["length"], numbers["slab"],
                          numbers["steps"], describeBytes(numbers["carried"])),
            describeSpan(texts["first"], texts["last"])};
  if (texts["kind"] != "tensor")
    return {texts["kind"], texts["op"], texts["place"]};
  const char *kept = llvm::StringSwitch<const char *>(texts["kept"])
                         .Case("in place", "overwritten in place")
                         .Case("again", "computed again")
                         .Case("file", "kept in the temporary file")
                         .Default("kept whole");
  return {"tensor", texts["type"] + ", " + describeBytes(numbers["bytes"]) + ", " + kept,
          texts["place"]};
}

std::string describePlan(const CodeVariant &variant) {
  Table table("lll");
  for (const PlanEntry &entry : variant.plan)
    table.addRow(describePlanEntry(entry));
  std::string text = variant.plan.empty() ? "" : "streamed to fit:\n" + table.str();
  if (variant.memory.file > 0)
    text += "temporary file of each call: " + describeBytes(variant.memory.file) + "\n";
  return text;
}

std::string describeMemory(const MemoryEstimate &memory, int threads) {
  Table table("lr");
  for (auto [name, bytes] : {std::pair("inputs", memory.inputs),
                             {"results", memory.results},
                             {"weights read as they are", memory.keptWeights},
                             {"prepared weights", memory.prepared},
                             {"arena", memory.arena},
                             {"scratch", memory.scratch}})
    table.addRow({name, describeBytes(bytes)});
  for (auto [name, bytes] :
       {std::pair("state", memory.state), {"pages of the temporary file", memory.filePages}})
    if (bytes > 0)
      table.addRow({name, describeBytes(bytes)});
  return llvm::formatv("peak memory: {0} ({1} bytes) on {2} thread{3}\n{4}",
                       describeBytes(memory.peak), memory.peak, threads, threads == 1 ? "" : "s",
                       table.str());
}

} // namespace

const CodeVariant &reportedVariant(const Program &program) {
  try {
    return program.variants[chooseVariant(program.variants, detectCpu())];
  } catch (const Error &) {
    return program.variants.front();
  }
}

double flopsOf(const CodeVariant &variant) {
  double flops = 0;
  for (const Layer &layer : variant.layers)
    flops += layer.inPrepare ? 0 : flopsOf(layer);
  return flops;
}

std::string describeFlops(double flops) {
  if (flops < 1000)
    return llvm::formatv("{0:f0} FLOP", flops);
  const char *prefix = "kMGTPE";
  for (flops /= 1000; flops >= 1000 && prefix[1] != '\0'; ++prefix)
    flops /= 1000;
  return llvm::formatv("{0:f2} {1}FLOP", flops, *prefix);
}

std::string describeRepeats(int64_t dispatches) {
  return dispatches == 1 ? "" : std::to_string(dispatches) + " x ";
}

std::string describeSizes(std::span<const Size> sizes, int threads) {
  if (sizes.size() == 1)
    return "";
  Table table("lllrr");
  for (const Size &size : sizes) {
    const CodeVariant &variant = reportedVariant(size.artifact->program);
    table.addRow(
        {describeTypes(size.inputTypes()), "->", describeTypes(size.resultTypes()),
         describeFlops(flopsOf(variant)),
         "peak " + describeBytes(estimateMemory(size.signature(), variant, threads).peak)});
  }
  return llvm::formatv("sizes: {0}, of which the first is shown below\n{1}", sizes.size(),
                       table.str());
}

std::string describeReasons(const CodeVariant &variant) {
  std::vector<std::pair<const Layer *, std::string>> groups;
  for (auto [index, layer] : llvm::enumerate(variant.layers)) {
    if (layer.reasons.empty())
      continue;
    auto group = llvm::find_if(groups, [&](const auto &known) {
      return known.first->algorithm == layer.algorithm && known.first->reasons == layer.reasons;
    });
    if (group == groups.end())
      groups.emplace_back(&layer, std::to_string(index));
    else
      group->second += ", " + std::to_string(index);
  }
  if (groups.empty())
    return "no layer has reasons: the model has no convolution, or an earlier release compiled "
           "it\n";
  std::string text = "why the layers have their plans:\n";
  for (const auto &[layer, numbers] : groups) {
    text += "  " + numbers + ": " + printable(layer->algorithm) + "\n";
    for (const std::string &reason : layer->reasons)
      text += "      " + printable(reason) + "\n";
  }
  return text;
}

std::string describeArtifact(const Artifact &artifact, int threads) {
  const CodeVariant &variant = reportedVariant(artifact.program);
  return describeSignature(artifact) + describeStream(artifact.program.signature) +
         describeCode(artifact.program, variant) + describeLayers(variant, /*inPrepare=*/true) +
         describeLayers(variant, /*inPrepare=*/false) + describePlan(variant) +
         describeMemory(estimateMemory(artifact.program.signature, variant, threads), threads);
}

} // namespace faltung
