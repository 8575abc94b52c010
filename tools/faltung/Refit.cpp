#include "Refit.h"

#include "Console.h"
#include "StoredSource.h"
#include "graph/ArgumentTypes.h"
#include "runtime/CpuFeatures.h"
#include "runtime/Descriptions.h"
#include "runtime/LoadOptions.h"
#include "runtime/MemoryEstimate.h"
#include "runtime/SystemLimits.h"
#include "targets/cpu/Target.h"

using namespace faltung::runtime;

namespace faltung::tool {
namespace {

/// The weights and the callers of the old code must suit the new.
bool haveSameTypes(const Signature &a, const Signature &b) {
  return std::ranges::equal(a.arguments, b.arguments, {}, &Argument::type, &Argument::type) &&
         std::ranges::equal(a.results, b.results, {}, &Result::type, &Result::type) &&
         a.checks.size() == b.checks.size();
}

} // namespace

bool refit(Artifact &artifact, const ModelOptions &options, Purpose purpose) {
  Program &program = artifact.program;
  LoadOptions load = loadOptionsOf(options.settings);
  if (load.memoryLimit == 0 && purpose == Purpose::Saving)
    return false;
  std::span<const CodeVariant> variants = program.variants;
  if (purpose == Purpose::Running)
    variants = variants.subspan(chooseVariant(program.variants, detectCpu()), 1);
  Options settings = options.settings;
  int64_t peak = 0;
  for (const CodeVariant &variant : variants) {
    peak = std::max(peak, estimateMemory(program.signature, variant, threadCountOf(load)).peak);
    if (purpose != Purpose::Running && !options.settings.isGiven(cpu::cpuOption))
      settings.set(cpu::cpuOption, variant.cpu);
  }
  if (peak <= (load.memoryLimit > 0 ? load.memoryLimit : usableMemoryBytes()))
    return false;
  // The source of a stream is that of the whole model, and a report is of the file as it is.
  if (program.signature.stream || (load.memoryLimit == 0 && purpose == Purpose::Inspecting)) {
    Error error = tooLargeForMemory(peak, load.memoryLimit);
    if (purpose != Purpose::Inspecting)
      throw error;
    printMessage(std::string("warning: ") + error.what());
    return false;
  }

  printMessage("note: " + options.model + " needs " + describeBytes(peak) +
               " as it is, so it is compiled again to fit");
  settings.set(mathOption, artifact.source.math);
  Compilation compilation(settings, printMessage, showStatus);
  readStoredSource(compilation, artifact, options.model, KeptShapes::OfAll);
  compilation.setArgumentTypes(
      llvm::map_to_vector(program.signature.arguments, [](const Argument &argument) {
        return std::optional(argument.argumentType);
      }));
  Program made =
      std::get<Artifact>(compilation.compile("-", purpose).files.front().content).program;
  if (!haveSameTypes(made.signature, program.signature))
    refuseForeignSource(options.model);
  program.variants = std::move(made.variants);
  return true;
}

} // namespace faltung::tool
