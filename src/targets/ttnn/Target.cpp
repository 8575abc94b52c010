#include "targets/ttnn/Target.h"

#include "support/TransformPass.h"
#include "targets/PythonText.h"
#include "targets/ttnn/DeviceMemory.h"
#include "targets/ttnn/Pipeline.h"
#include "targets/ttnn/Survey.h"
#include "targets/ttnn/emitter/EmitPython.h"
#include "targets/ttnn/ir/Chip.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

constexpr runtime::Option conv3dOption = {
    .name = "conv3d",
    .help = "For ttnn: 3D convolutions as 2D ones, or as ttnn.experimental.conv3d",
    .choices = [] { return std::vector<std::string>{"conv2d", "native"}; }};

constexpr runtime::Option chipOption = {
    .name = "chip",
    .help = "For ttnn: the chips that the program must fit (default: all that are built in)",
    .placeholder = "NAME|FILE",
    .isList = true};

constexpr const runtime::Option *ownOptions[] = {&conv3dOption, &chipOption};

/// The graph passes split complex tensors, which would change what the program takes and gives.
/// What else TTNN lacks shows only when the ops have been rewritten and are converted.
LogicalResult checkSupport(ModuleOp module, const runtime::Signature &signature) {
  std::vector<runtime::TensorType> types;
  types.reserve(signature.arguments.size() + signature.results.size());
  for (const runtime::Argument &argument : signature.arguments)
    types.push_back(argument.type);
  for (const runtime::Result &result : signature.results)
    types.push_back(result.type);
  for (const runtime::TensorType &type : types)
    if (isComplex(type.element))
      return emitError(module.lookupSymbol(signature.entry)->getLoc())
             << "@" << signature.entry << " cannot be lowered to TTNN: it takes or gives "
             << type.str() << "; pass the real and the imaginary part apart";
  return success();
}

void buildPipelineFor(OpPassManager &passes, const Job &job) {
  std::vector<std::string> chips;
  if (job.options.isGiven(chipOption))
    chips = job.options.list(chipOption);
  passes.addPass(createTransformPass(
      "ttnn-choose-chips", "", [chips](ModuleOp module) { return chooseChips(module, chips); },
      /*mayRefuse=*/true));
  buildPipeline(passes, job.options.text(conv3dOption) == "native" ? Conv3dMode::Native
                                                                   : Conv3dMode::Conv2d);
}

Footprint measure(ModuleOp module, const Job &job) {
  auto memory = DeviceMemory::of(module.lookupSymbol<func::FuncOp>(job.signature.entry));
  return {.weights = memory.weights,
          .working = memory.working,
          .peak = memory.peak,
          .safePeak = smallestOf(chipsOf(module)).safeDram()};
}

FailureOr<Code> emit(ModuleOp module, const Job &job) {
  // The verifiers hold the library's restrictions, and no device is at hand to object.
  if (failed(verify(module)))
    return failure();
  auto entry = module.lookupSymbol<func::FuncOp>(job.signature.entry);
  noteExcessMemory(entry);
  Code code{emitPython(entry, {argumentNames(job), describeSavedLocation}),
            summarizeTiling(module)};
  code.summary.push_back(summarizeMemory(entry));
  return code;
}

} // namespace

constexpr Target target = {
    .name = "ttnn",
    .options = ownOptions,
    .registerDialects = [](DialectRegistry &registry) { registry.insert<TtnnDialect>(); },
    .registerPasses = registerPasses,
    .checkSupport = checkSupport,
    .buildPipeline = buildPipelineFor,
    .measure = measure,
    // The host's memory is to the device what a file is to the CPU (HostState.h).
    .backEnd = {.fuses = false, .hasFiles = true, .recomputes = false, .copiesEnds = true},
    .emit = emit,
    .package = packageProgram};

} // namespace faltung::ttnn
