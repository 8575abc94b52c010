#include "conv/Legalize.h"

#include "conv/LegalizePooling.h"
#include "stablehlo/ops/ContractionOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {
namespace {

/// With more groups than this, one batched matrix product serves better than a convolution each.
constexpr int64_t maxSeparateGroups = 16;

/// Prefers the same rank, then the next lower, then the next higher; then the fewest rewrites.
const ConvolutionForm *closestForm(const Layer &layer, const Profile &profile) {
  auto distance = [&](const ConvolutionForm &form) {
    int64_t surplus = layer.spatialRank() - form.rank;
    int missing = llvm::popcount(llvm::to_underlying(featuresOf(layer) & ~form.features));
    return std::tuple(surplus < 0, std::abs(surplus), missing, !form.layouts.describes(layer));
  };
  const ConvolutionForm *closest = nullptr;
  for (const ConvolutionForm &form : profile.convolutions)
    if (!closest || distance(form) < distance(*closest))
      closest = &form;
  return closest;
}

/// Under a limit on the rank, a run of frames is to be a run of the batch, and the inner axes stay
/// dilated for a form that takes that.
Rewrite removeOuterAxis(const Layer &layer, const Profile &profile) {
  int64_t channels = shapeOf(layer.lhs)[layer.input.feature];
  if (hasStackableTaps(layer) && channels > 0 && channels <= profile.stackedChannels)
    return stackOuterTaps();
  if (!profile.maxRank)
    return splitOuterAxis();
  return layer.window.front().inputDilation == 1 ? framesToBatch() : splitOuterPhases();
}

std::optional<Rewrite> nextRewrite(const Layer &layer, const Profile &profile) {
  const ConvolutionForm *form = closestForm(layer, profile);
  if (!form)
    return hasDisjointPatches(layer) ? patchesToMatmul() : im2col();

  bool mayMultiply = profile.matrixProduct != MatrixProduct::Never;
  bool isDense = layer.featureGroups == 1 && layer.batchGroups == 1;
  if (profile.matrixProduct == MatrixProduct::Preferred && isDense && layer.isPointwise())
    return patchesToMatmul();

  // What needs no more convolutions goes before the rank, or it would be done for each outer tap.
  Features missing = featuresOf(layer) & ~form->features;
  if (Features cheap = missing & (Features::BatchGroups | Features::Reversal); any(cheap))
    return removeFirstOf(cheap);
  if (layer.spatialRank() > form->rank)
    return mayMultiply && isDense && hasDisjointPatches(layer) ? patchesToMatmul()
                                                               : removeOuterAxis(layer, profile);
  if (layer.spatialRank() < form->rank)
    return addUnitAxis();

  if (any(missing & Features::FeatureGroups) && mayMultiply &&
      layer.featureGroups > maxSeparateGroups)
    return im2col();
  if (any(missing))
    return removeFirstOf(missing);
  if (!form->layouts.describes(layer))
    return changeLayouts(form->layouts);
  return std::nullopt;
}

} // namespace

FailureOr<Records> legalize(ModuleOp module, const Profile &profile) {
  bool allKnown = true;
  module.walk([&](DynamicConvOp op) {
    allKnown = false;
    emitError(op.getLoc())
        << "the padding of this dynamic_conv is known only at run time, so it "
           "cannot be rewritten; give the shapes of the arguments, as with --shape";
  });
  auto records =
      applyRewrites(module, [&](const Layer &layer) { return nextRewrite(layer, profile); });
  auto poolings =
      profile.pooling ? legalizePooling(module, *profile.pooling) : FailureOr<Records>(Records());
  if (!allKnown || failed(records) || failed(poolings))
    return failure();
  llvm::append_range(*records, *poolings);
  return records;
}

} // namespace faltung::conv
