#include "targets/triton/Target.h"

#include "kernel/ir/KernelOps.h"
#include "runtime/Descriptions.h"
#include "targets/PythonText.h"
#include "targets/triton/Pipeline.h"
#include "targets/triton/planning/Memory.h"
#include "targets/triton/program/WriteProgram.h"

using namespace mlir;

namespace faltung::triton {
namespace {

void buildWithOptions(OpPassManager &passes, const runtime::Options &options) {
  buildPipeline(passes, options.text(mathOption) == "fast");
}

func::FuncOp entryOf(ModuleOp module, const Job &job) {
  return module.lookupSymbol<func::FuncOp>(job.signature.entry);
}

Footprint measure(ModuleOp module, const Job &job) {
  return Memory::of(entryOf(module, job)).footprint;
}

FailureOr<Code> emit(ModuleOp module, const Job &job) {
  func::FuncOp entry = entryOf(module, job);
  Memory memory = Memory::of(entry);
  FailureOr<std::string> program = writeProgram(entry, memory, job);
  if (failed(program))
    return failure();
  const Footprint &footprint = memory.footprint;
  return Code{std::move(*program),
              {"GPU memory: " + runtime::describeBytes(footprint.peak) + ", of which " +
               runtime::describeBytes(footprint.weights) + " are prepared weights"}};
}

constexpr NamedPipeline namedPipelines[] = {
    {"triton-pipeline", "Takes a model to the kernel ops of a Triton program", buildWithOptions}};

} // namespace

constexpr Target target = {
    .name = "triton",
    .registerDialects = [](DialectRegistry &registry) { registry.insert<kernel::KernelDialect>(); },
    .registerPasses = registerPasses,
    .namedPipelines = namedPipelines,
    .checkSupport = [](ModuleOp module,
                       const runtime::Signature &) { return checkSupport(module); },
    .buildPipeline = [](OpPassManager &passes,
                        const Job &job) { buildWithOptions(passes, job.options); },
    .measure = measure,
    .emit = emit,
    .package = packageProgram};

} // namespace faltung::triton
