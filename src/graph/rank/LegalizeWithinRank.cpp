#include "graph/rank/LegalizeWithinRank.h"

#include "conv/LegalizePooling.h"
#include "graph/Expand.h"
#include "graph/FoldPadding.h"
#include "graph/InlineCalls.h"
#include "graph/MergeChunks.h"
#include "graph/Simplify.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {

RankLimit rankLimitOf(const conv::Profile &profile) {
  RankLimit limit{.maxRank = profile.maxRank.value_or(unbounded),
                  .gathersFrames = profile.maxRank.has_value()};
  for (const conv::ConvolutionForm &form : profile.convolutions)
    if (form.layouts.describes({.input = ActivationLayout::channelsFirst(form.rank),
                                .filter = FilterLayout::channelsFirst(form.rank),
                                .output = ActivationLayout::channelsFirst(form.rank)}))
      limit.pointwiseRanks.push_back(form.rank + 2);
  return limit;
}

FailureOr<conv::Records> legalizeWithinRank(ModuleOp module, const conv::Profile &profile) {
  // Inlining would erase all functions of a module that has no public one.
  if (llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp f) { return f.isPublic(); }) &&
      failed(inlineCalls(module)))
    return failure();
  // These are the graph passes that change no signature.
  for (auto step : {removeAnnotations, expandCustomCalls, expandAbbreviations, expandMaps,
                    expandBatchNorms, simplify, foldPadding, mergeChunks, simplify})
    if (failed(step(module)))
      return failure();

  // Pooling waits until it is known how its operand lies.
  conv::Profile convolutions = profile;
  convolutions.pooling.reset();
  FailureOr<conv::Records> records = conv::legalize(module, convolutions);
  if (failed(records))
    return failure();
  limitRank(module, rankLimitOf(profile));
  if (profile.pooling) {
    FailureOr<conv::Records> poolings = conv::legalizePooling(module, *profile.pooling);
    if (failed(poolings))
      return failure();
    llvm::append_range(*records, *poolings);
  }
  if (failed(simplify(module)) || failed(checkRank(module, *profile.maxRank)))
    return failure();
  return records;
}

} // namespace faltung::graph
