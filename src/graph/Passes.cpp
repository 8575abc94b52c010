#include "graph/Passes.h"

#include "graph/ArgumentTypes.h"
#include "graph/CancelTransposes.h"
#include "graph/Expand.h"
#include "graph/FoldPadding.h"
#include "graph/HoistConstants.h"
#include "graph/InlineCalls.h"
#include "graph/InlinePermutableCalls.h"
#include "graph/MergeChunks.h"
#include "graph/MergeEqualOps.h"
#include "graph/Simplify.h"
#include "graph/SlabAttention.h"
#include "graph/SpecializeShapes.h"
#include "graph/axes/PushSlices.h"
#include "support/TransformPass.h"

namespace faltung::graph {

void registerPasses() {
  registerPopulateArgumentTypes();
  registerTransform("cancel-transposes", "Reorders axes so that transposes cancel",
                    cancelTransposes);
  registerTransform("fold-padding", "Makes a pad with zeros the padding of a convolution",
                    foldPadding);
  registerTransform("hoist-constants", "Moves work on weights alone into a prepare function",
                    [](mlir::ModuleOp module) { return hoistConstants(module); });
  registerTransform("inline-permutable-calls", "Inlines the calls that keep transposes apart",
                    inlinePermutableCalls);
  registerTransform("merge-equal-ops", "Compute equal values once", mergeEqualOps);
  registerTransform("merge-chunks", "Computes once what was computed on chunks and concatenated",
                    mergeChunks);
  registerTransform("simplify", "Removes needless data movement, and equal and unused ops",
                    simplify);
  registerTransform("inline-calls", "Inlines calls and composites into the public functions",
                    inlineCalls);
  registerTransform("push-slices", "Computes only the range that a returned slice takes",
                    pushSlices);
  registerTransform("list-axis-rules", "Prints the ops that an axis can pass", listAxisRules);
  registerTransform("slab-attention", "Computes attention in slabs of queries", slabAttention);
  registerTransform("specialize-shapes", "Makes every shape static, given those of the arguments",
                    specializeShapes);
  registerTransform("expand", "Runs every expansion into simpler ops", expand);
  registerTransform("remove-annotations", "Removes sharding annotations and barriers",
                    removeAnnotations);
  registerTransform("expand-custom-calls", "Turns known custom calls into chlo ops",
                    expandCustomCalls);
  registerTransform("flatten-tuples", "Replaces each tuple by its leaves", flattenTuples);
  registerTransform("expand-abbreviations", "Spells out ops such as chlo.square",
                    expandAbbreviations);
  registerTransform("expand-maps", "Applies the body of a map to whole tensors", expandMaps);
  registerTransform("expand-batch-norms", "Expands batch norms into reductions and arithmetic",
                    expandBatchNorms);
  registerTransform("expand-gamma-functions", "Expands lgamma and digamma into arithmetic",
                    expandGammaFunctions);
  registerTransform("split-complex", "Splits complex tensors into real and imaginary ones",
                    splitComplex);
}

} // namespace faltung::graph
