#include "graph/Pipeline.h"

#include "graph/ArgumentTypes.h"
#include "graph/CancelTransposes.h"
#include "graph/Expand.h"
#include "graph/FoldPadding.h"
#include "graph/GeneralizeShapes.h"
#include "graph/HoistConstants.h"
#include "graph/InlineCalls.h"
#include "graph/InlinePermutableCalls.h"
#include "graph/MergeChunks.h"
#include "graph/MergeEqualOps.h"
#include "graph/Simplify.h"
#include "graph/SlabAttention.h"
#include "graph/SpecializeShapes.h"
#include "graph/axes/PushSlices.h"
#include "graph/rank/LimitRank.h"
#include "graph/stream/Passes.h"
#include "support/TransformPass.h"

using namespace mlir;

namespace faltung::graph {
namespace {

constexpr Step specializationSteps[] = {
    // First, since a module is not valid between giving its arguments their shapes and this pass. A
    // dynamic model also has its own way of inlining.
    {"specialize-shapes", "Makes every shape static, given those of the arguments",
     specializeShapes},
    {"normalize-argument-types", "Respells argument types as Faltung's attribute",
     normalizeArgumentTypes},
    {"inline-calls", "Inlines calls and composites into the public functions", inlineCalls},
};

constexpr Step expansionSteps[] = {
    {"remove-annotations", "Removes sharding annotations and barriers", removeAnnotations},
    {"expand-custom-calls", "Turns known custom calls into chlo ops", expandCustomCalls},
    // Custom calls may give tuples.
    {"flatten-tuples", "Replaces each tuple by its leaves", flattenTuples},
    {"expand-abbreviations", "Spells out ops such as chlo.square", expandAbbreviations},
    {"expand-maps", "Applies the body of a map to whole tensors", expandMaps},
    {"expand-batch-norms", "Expands batch norms into reductions and arithmetic", expandBatchNorms},
    {"expand-gamma-functions", "Expands lgamma and digamma into arithmetic", expandGammaFunctions},
    // Everything before may give complex ops.
    {"split-complex", "Splits complex tensors into real and imaginary ones", splitComplex},
};

LogicalResult expand(ModuleOp module) {
  for (const Step &step : expansionSteps)
    if (failed(step.transform(module)))
      return failure();
  eraseDeadOps(module);
  return success();
}

constexpr Step simplifyStep = {
    "simplify", "Removes needless data movement, and equal and unused ops", simplify};

constexpr Step simplificationSteps[] = {
    {"expand", "Runs every expansion into simpler ops", expand},
    // Expansions leave broadcasts and reshapes that cancel.
    simplifyStep,
    // Simplifying has turned negative padding into slices.
    {"fold-padding", "Makes a pad with zeros the padding of a convolution", foldPadding},
    // Chunks are recognised by the operands that they share, which simplifying has made the same.
    {"merge-chunks", "Computes once what was computed on chunks and concatenated", mergeChunks},
    simplifyStep,
};

/// What targets, legalizing and tests run as they need it.
constexpr Step otherSteps[] = {
    {"cancel-transposes", "Reorders axes so that transposes cancel", cancelTransposes},
    {"generalize-shapes", "Joins the sizes of one model into dynamic shapes",
     generalizeNestedModules},
    {"hoist-constants", "Moves work on weights alone into a prepare function",
     [](ModuleOp module) { return hoistConstants(module); }},
    {"inline-permutable-calls", "Inlines the calls that keep transposes apart",
     inlinePermutableCalls},
    {"limit-rank", "Computes with tensors of at most four axes, as the profile npu does",
     [](ModuleOp module) {
       limitRank(module, {.maxRank = 4, .gathersFrames = true, .pointwiseRanks = {4}});
       return checkRank(module, 4);
     }},
    {"merge-all-chunks", "Merges also chunks that overlap or that save memory",
     [](ModuleOp module) {
       llvm::for_each(module.getOps<func::FuncOp>(), mergeAllChunks);
       return success();
     }},
    {"merge-equal-ops", "Computes equal values once", mergeEqualOps},
    {"slab-attention", "Computes attention in slabs of queries", slabAttention},
    {"push-slices", "Computes only the range that a returned slice takes", pushSlices},
    {"list-axis-rules", "Prints the ops that an axis can pass", listAxisRules},
};

} // namespace

void buildSpecializationPipeline(OpPassManager &passes) { addSteps(passes, specializationSteps); }

void buildSimplificationPipeline(OpPassManager &passes) { addSteps(passes, simplificationSteps); }

void registerPasses() {
  registerPopulateArgumentTypes();
  registerStreamPasses();
  registerSteps(specializationSteps);
  registerSteps(expansionSteps);
  registerSteps(simplificationSteps);
  registerSteps(otherSteps);
}

} // namespace faltung::graph
