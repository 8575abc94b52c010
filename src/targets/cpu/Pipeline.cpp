#include "targets/cpu/Pipeline.h"

#include "graph/SlabAttention.h"
#include "kernel/fusion/AssignLayouts.h"
#include "kernel/fusion/Fuse.h"
#include "kernel/fusion/FuseMoments.h"
#include "kernel/fusion/OrientProducts.h"
#include "kernel/fusion/SpreadGatheredReads.h"
#include "kernel/fusion/ViewReshapes.h"
#include "kernel/lowering/CheckSupport.h"
#include "kernel/lowering/ConvertStableHlo.h"
#include "kernel/lowering/ListOps.h"
#include "support/TransformPass.h"
#include "targets/cpu/codegen/Passes.h"
#include "targets/cpu/planning/PlanConvolutions.h"
#include "targets/cpu/planning/SplitReductions.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr Step supportSteps[] = {
    {"cpu-check-support", "Report every op and type that the CPU target lacks",
     kernel::checkSupport},
    {"cpu-list-ops", "Print what the CPU target does with each op", kernel::listOps},
};

constexpr Step convertStep = {"convert-stablehlo-to-cpu", "Turn each StableHLO op into cpu ops",
                              kernel::convertStableHloToKernels};
constexpr Step fuseStep = {"cpu-fuse", "Compute tensors inside the kernels that read them",
                           kernel::fuse};
constexpr Step momentsStep = {"cpu-fuse-moments", "Take a norm's statistics in one pass",
                              kernel::fuseMoments};
constexpr Step orientStep = {"cpu-orient-products",
                             "Make a product's more constant operand its filter",
                             kernel::orientProducts};

// Only the tensors that fusion leaves have a layout, and the next two passes go by the order in
// memory. Views come last, since the others see through maps but not through views.
constexpr Step layoutSteps[] = {
    {"cpu-assign-layouts", "Choose the layout of each intermediate tensor", kernel::assignLayouts},
    {"cpu-split-reductions", "Split long reductions into pieces", splitReductions},
    {"cpu-spread-gathered-reads", "Copy small tensors so that they need no gathers",
     kernel::spreadGatheredReads},
    {"cpu-view-reshapes", "Turn copies in order into views", kernel::viewReshapes},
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
