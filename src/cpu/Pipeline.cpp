#include "cpu/Pipeline.h"

#include "cpu/codegen/Passes.h"
#include "cpu/fusion/AssignLayouts.h"
#include "cpu/fusion/Fuse.h"
#include "cpu/fusion/FuseMoments.h"
#include "cpu/fusion/OrientProducts.h"
#include "cpu/fusion/SpreadGatheredReads.h"
#include "cpu/fusion/ViewReshapes.h"
#include "cpu/lowering/CheckSupport.h"
#include "cpu/lowering/ConvertStableHlo.h"
#include "cpu/lowering/ListOps.h"
#include "cpu/planning/PlanConvolutions.h"
#include "cpu/planning/SplitReductions.h"
#include "graph/SlabAttention.h"
#include "support/TransformPass.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr Step supportSteps[] = {
    {"cpu-check-support", "Report every op and type that the CPU target lacks", checkSupport},
    {"cpu-list-ops", "Print what the CPU target does with each op", listOps},
};

constexpr Step convertStep = {"convert-stablehlo-to-cpu", "Turn each StableHLO op into cpu ops",
                              convertStableHloToCpu};
constexpr Step fuseStep = {"cpu-fuse", "Compute tensors inside the kernels that read them", fuse};
constexpr Step momentsStep = {"cpu-fuse-moments", "Take a norm's statistics in one pass",
                              fuseMoments};
constexpr Step orientStep = {"cpu-orient-products",
                             "Make a product's more constant operand its filter", orientProducts};

// Only the tensors that fusion leaves have a layout, and the next two passes go by the order in
// memory. Views come last, since the others see through maps but not through views.
constexpr Step layoutSteps[] = {
    {"cpu-assign-layouts", "Choose the layout of each intermediate tensor", assignLayouts},
    {"cpu-split-reductions", "Split long reductions into pieces", splitReductions},
    {"cpu-spread-gathered-reads", "Copy small tensors so that they need no gathers",
     spreadGatheredReads},
    {"cpu-view-reshapes", "Turn copies in order into views", viewReshapes},
};

constexpr Step fastPlanStep = {"cpu-plan-convolutions",
                               "Choose each convolution's algorithm and blocking",
                               [](ModuleOp module) { return planConvolutions(module, true); }};
constexpr Step strictPlanStep = {"cpu-plan-strict-convolutions", "The same, without Winograd",
                                 [](ModuleOp module) { return planConvolutions(module, false); }};

} // namespace

void buildPlanningPipeline(OpPassManager &passes, const PipelineOptions &options) {
  passes.addPass(createTransformPass("slab-attention", "", graph::slabAttention));
  // Only fused reductions show that they read the same elements. They leave small maps to fuse.
  addSteps(passes, {convertStep, fuseStep, momentsStep, fuseStep, orientStep});
  addSteps(passes, layoutSteps);
  addSteps(passes, options.fastMath ? fastPlanStep : strictPlanStep);
}

void buildCpuPipeline(OpPassManager &passes, const PipelineOptions &options) {
  buildPlanningPipeline(passes, options);
  buildCodegenPipeline(passes);
}

void registerPasses() {
  registerSteps(supportSteps);
  registerSteps({convertStep, fuseStep, momentsStep, orientStep});
  registerSteps(layoutSteps);
  registerSteps({fastPlanStep, strictPlanStep});
  registerCodegenPasses();
}

} // namespace faltung::cpu
