#include "targets/cpu/Target.h"

#include "faltung/runtime.h"
#include "kernel/ir/KernelOps.h"
#include "runtime/CpuFeatures.h"
#include "runtime/LoadOptions.h"
#include "runtime/ProgramEncoding.h"
#include "support/Invariant.h"
#include "support/TransformPass.h"
#include "targets/cpu/Measure.h"
#include "targets/cpu/Pipeline.h"
#include "targets/cpu/codegen/EmitImage.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using faltung::runtime::Options;

namespace faltung::cpu {

constexpr runtime::Option cpuOption = {
    .name = "cpu",
    .help = "The CPUs to compile for",
    .placeholder = "NAME[,NAME...]",
    .choices = [] { return std::vector<std::string>(getCpuNames().begin(), getCpuNames().end()); },
    .isList = true,
    .identify = [](const std::string &name) { return findCpu(name)->fingerprint(); }};

constexpr runtime::Option coresOption = {
    .name = "cores",
    .help = "The cores that the work is cut up for (default: this machine's, or 8 for a named CPU)",
    .placeholder = "N",
    .parseNumber = [](std::string_view text) { return runtime::threadsOption.parseNumber(text); },
    .expected = "a positive integer, at most 1024"};

constexpr runtime::Option tuneOption = {
    .name = "tune",
    .help = "Time each layer's best few plans on this machine, and cache the choice"};

namespace {

void registerDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  kernel::KernelDialect, math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                  tensor::TensorDialect, vector::VectorDialect>();
  registerCodegenDialects(registry);
}

template <void (*build)(OpPassManager &, const PipelineOptions &)>
void buildWithStore(OpPassManager &passes, const Options &options, Store &store) {
  // In `faltung-opt`, a module may name its CPU itself.
  if (options.isGiven(cpuOption))
    passes.addPass(createTransformPass(
        "cpu-set-target", "", [name = llvm::join(options.list(cpuOption), ",")](ModuleOp module) {
          return setTargetCpu(module, name);
        }));
  if (int64_t cores = options.number(coresOption)) {
    if (options.flag(tuneOption))
      throw runtime::UsageError(options.spell(tuneOption) +
                                " times plans on this machine's cores, so it takes no " +
                                options.spell(coresOption));
    passes.addPass(createTransformPass("cpu-set-cores", "", [cores](ModuleOp module) {
      module->setAttr(coresAttributeName, Builder(module).getI64IntegerAttr(cores));
      return success();
    }));
  }
  build(passes, {.fastMath = options.text(mathOption) == "fast",
                 .tunes = options.flag(tuneOption),
                 .store = &store});
}

template <void (*build)(OpPassManager &, const PipelineOptions &)>
void buildWithOptions(OpPassManager &passes, const Options &options) {
  buildWithStore<build>(passes, options, Store::none());
}

FailureOr<Code> emit(ModuleOp module, const Job &job) {
  FailureOr<runtime::CodeVariant> variant = emitCode(module, *job.store);
  if (failed(variant))
    return failure();
  // A step also takes its index and the length.
  size_t arguments = job.signature.arguments.size();
  invariant(variant->argumentUses.size() == arguments + (job.signature.stream ? 2 : 0),
            "the code has the arguments of the signature");
  variant->argumentUses.resize(arguments);
  std::erase_if(variant->features, [&](const std::string &feature) {
    return !runtime::isKnownFeature(variant->architecture, feature);
  });
  return Code{.bytes = runtime::encodeVariant(*variant)};
}

std::vector<File> package(std::vector<Code> codes, const Job &job) {
  runtime::Artifact artifact{
      .program = {.signature = job.signature},
      .source = {job.source, job.source->bytes(), job.options.text(mathOption), faltung_version()}};
  for (Code &code : codes)
    artifact.program.variants.push_back(
        runtime::decodeVariant(std::exchange(code.bytes, {}), job.signature));
  artifact.weights = job.weights.load(job.signature);
  std::vector<File> files;
  files.push_back({job.outputName, std::move(artifact)});
  return files;
}

constexpr const runtime::Option *ownOptions[] = {&cpuOption, &coresOption, &tuneOption};

constexpr NamedPipeline namedPipelines[] = {
    {"cpu-planning-pipeline", "Takes a model to fused and planned kernels",
     buildWithOptions<buildPlanningPipeline>},
    {"cpu-pipeline", "Takes a model to the LLVM dialect", buildWithOptions<buildCpuPipeline>}};

} // namespace

constexpr Target target = {
    .name = "cpu",
    .options = ownOptions,
    .machines = &cpuOption,
    .tuning = &tuneOption,
    .registerDialects = registerDialects,
    .registerPasses = registerPasses,
    .namedPipelines = namedPipelines,
    .checkSupport = [](ModuleOp module,
                       const runtime::Signature &) { return checkSupport(module); },
    .buildPipeline =
        [](OpPassManager &passes, const Job &job) {
          buildWithStore<buildSchedulingPipeline>(passes, job.options, *job.store);
        },
    .measure = measure,
    .backEnd = {.fuses = true, .hasFiles = true},
    .emit = emit,
    .peakOf = peakOf,
    .isCached = true,
    .package = package,
    .makesArtifact = true,
    .holdsWeights = true};

} // namespace faltung::cpu
