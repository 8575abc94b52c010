#include "targets/onnx/Pipeline.h"

#include "conv/LegalizePooling.h"
#include "graph/Simplify.h"
#include "graph/rank/LegalizeWithinRank.h"
#include "support/TransformPass.h"
#include "targets/onnx/Preparation.h"

using namespace mlir;

namespace faltung::onnx {
namespace {

LogicalResult legalize(ModuleOp module, StringRef name) {
  llvm::Expected<conv::Profile> profile = conv::loadProfile(name);
  if (!profile)
    return emitError(UnknownLoc::get(module.getContext()), toString(profile.takeError()));
  // ONNX has one layout, so a profile's pooling says only how many axes it may have.
  std::optional<stablehlo::ActivationLayout> pooling =
      std::exchange(profile->pooling, std::nullopt);
  // The second rewrites what the profile accepts and ONNX lacks, such as other layouts.
  conv::Profile own = cantFail(conv::loadProfile("onnx"));
  if (failed(conv::legalize(module, *profile)) || failed(conv::legalize(module, own)))
    return failure();

  // Even without a limit, this cancels the transposes and leaves broadcasts to the last.
  graph::RankLimit limit = graph::rankLimitOf(*profile);
  limit.pointwiseRanks.clear();
  for (const conv::ConvolutionForm &form : profile->convolutions)
    if (form.rank >= 1 && form.rank <= 3)
      limit.pointwiseRanks.push_back(form.rank + 2);
  graph::limitRank(module, limit);
  if (!pooling)
    return success();
  return conv::legalizePooling(
      module, stablehlo::ActivationLayout::channelsFirst(std::ssize(pooling->spatial)));
}

namespace step {
constexpr Step simplify = {"simplify", "", graph::simplify};
constexpr Step foldIntoFilters = {"onnx-fold-into-filters",
                                  "Folds batch norms into the filters and biases before them",
                                  onnx::foldIntoFilters};
constexpr Step flattenLookups = {"onnx-flatten-lookups", "Leaves one form of gather and of scatter",
                                 onnx::flattenLookups};
constexpr Step sinkBiases = {"onnx-sink-biases", "Moves a bias to a convolution of a sum",
                             onnx::sinkBiases};
} // namespace step

} // namespace

void buildPipeline(OpPassManager &passes, const std::string &profile) {
  // A layer is still one convolution here. Lookups gain axes, so they come before the limit.
  addSteps(passes, {step::foldIntoFilters, step::flattenLookups});
  passes.addPass(createTransformPass(
      "onnx-legalize", "", [=](ModuleOp module) { return legalize(module, profile); },
      /*mayRefuse=*/true));
  addSteps(passes, {step::simplify, step::sinkBiases});
}

void registerPasses() {
  registerSteps({step::foldIntoFilters, step::flattenLookups, step::sinkBiases});
}

} // namespace faltung::onnx
