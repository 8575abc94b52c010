#include "targets/onnx/Target.h"

#include "conv/Profile.h"
#include "onnx/export/Export.h"
#include "support/RunPipeline.h"
#include "support/TransformPass.h"
#include "targets/onnx/Pipeline.h"

#include "llvm/Support/Path.h"

using namespace mlir;

namespace faltung::onnx {

static std::vector<std::string> opsets() {
  std::vector<std::string> all{std::to_string(defaultOpset)};
  for (int64_t opset = oldestWrittenOpset; opset <= newestWrittenOpset; ++opset)
    if (opset != defaultOpset)
      all.push_back(std::to_string(opset));
  return all;
}

constexpr runtime::Option profileOption = {
    .name = "profile",
    .help = "For onnx: the convolutions to keep to, such as npu (default: all of ONNX's)",
    .placeholder = "NAME|FILE"};
constexpr runtime::Option opsetOption = {
    .name = "opset", .help = "For onnx: the version of its ops", .choices = opsets};
constexpr runtime::Option externalWeightsOption = {
    .name = "external-weights", .help = "For onnx: put the weights in FILE.data, also below 2 GB"};

namespace {

constexpr const runtime::Option *ownOptions[] = {&profileOption, &opsetOption,
                                                 &externalWeightsOption};

std::string profileOf(const Job &job) {
  return job.options.isGiven(profileOption) ? job.options.text(profileOption) : "onnx";
}

/// The graph passes split complex tensors, which would change what the model takes and gives. What
/// else ONNX lacks shows only when its layers have been recognised.
LogicalResult checkSupport(ModuleOp module, const runtime::Signature &signature) {
  auto check = [&](const auto &port) {
    if (isComplex(port.type.element))
      emitError(module.lookupSymbol(signature.entry)->getLoc())
          << "@" << signature.entry << " cannot be written as ONNX: it takes or gives "
          << port.type.str() << "; pass the real and the imaginary part apart";
    return !isComplex(port.type.element);
  };
  return success(llvm::all_of(signature.arguments, check) &&
                 llvm::all_of(signature.results, check));
}

FailureOr<Code> emit(ModuleOp module, const Job &job) {
  llvm::Expected<conv::Profile> profile = conv::loadProfile(profileOf(job));
  if (!profile)
    return emitError(module.getLoc(), toString(profile.takeError()));
  std::string weightsPath = job.outputName + ".data";
  ExportOptions options{.opset = std::stoll(job.options.text(opsetOption)),
                        .maxRank = profile->maxRank,
                        .isStrict = job.options.text(mathOption) == "strict",
                        .weightsName = llvm::sys::path::filename(weightsPath).str(),
                        .evaluate = job.evaluate};
  if (job.options.flag(externalWeightsOption))
    options.maxBytes = 0;

  FailureOr<Exported> exported;
  auto write = [&](ModuleOp) {
    exported = exportModel(module.lookupSymbol<func::FuncOp>(job.signature.entry), job.signature,
                           job.weights.load(job.signature), options);
    return LogicalResult(exported);
  };
  if (failed(runPipeline(module, [&](OpPassManager &passes) {
        passes.addPass(createTransformPass("onnx-write", "", write, /*mayRefuse=*/true));
      })))
    return failure();
  Code code{.summary = {exported->summary}, .files = {{job.outputName, exported->model}}};
  if (exported->weights)
    code.files.push_back({weightsPath, exported->weights});
  return code;
}

} // namespace

constexpr Target target = {
    .name = "onnx",
    .options = ownOptions,
    .registerDialects = [](DialectRegistry &) {},
    .registerPasses = registerPasses,
    .checkSupport = checkSupport,
    .buildPipeline = [](OpPassManager &passes,
                        const Job &job) { buildPipeline(passes, profileOf(job)); },
    .emit = emit,
    .package = [](std::vector<Code> codes, const Job &) { return std::move(codes.front().files); },
    .holdsWeights = true};

} // namespace faltung::onnx
