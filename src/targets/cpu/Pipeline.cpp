// The CPU target's passes, in the order in which they run.
#include "targets/cpu/Pipeline.h"

#include "kernel/Steps.h"
#include "kernel/lowering/ListOps.h"
#include "support/RunPipeline.h"
#include "targets/cpu/KernelPolicy.h"
#include "targets/cpu/codegen/ApproximateActivations.h"
#include "targets/cpu/codegen/ApproximateMath.h"
#include "targets/cpu/codegen/CallLibm.h"
#include "targets/cpu/codegen/ConvertToLlvm.h"
#include "targets/cpu/codegen/EmitImage.h"
#include "targets/cpu/codegen/ExpandFunctions.h"
#include "targets/cpu/codegen/KernelCode.h"
#include "targets/cpu/codegen/KernelEntries.h"
#include "targets/cpu/codegen/LowerHost.h"
#include "targets/cpu/codegen/LowerPairProducts.h"
#include "targets/cpu/codegen/LowerVectors.h"
#include "targets/cpu/codegen/SinkLoads.h"
#include "targets/cpu/codegen/WidenHalfFloats.h"
#include "targets/cpu/opening/OpenKernels.h"
#include "targets/cpu/planning/ChainConvolutions.h"
#include "targets/cpu/planning/PlanConvolutions.h"
#include "targets/cpu/planning/SplitReductions.h"
#include "targets/cpu/planning/SumNarrowProducts.h"
#include "targets/cpu/schedule/GenerateKernels.h"
#include "targets/cpu/schedule/HoistConstants.h"
#include "targets/cpu/schedule/OutlineKernels.h"
#include "targets/cpu/schedule/PlanMemory.h"
#include "targets/cpu/tile/Passes.h"
#include "targets/cpu/tuning/Tuner.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

using Kernel = kernel::Steps<kernelPolicy>;

template <void (*transform)(Operation *)>
LogicalResult onEachFunction(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    transform(function);
  return success();
}

// First, and apart from the rest, since it serves every CPU.
constexpr Step supportStep = Kernel::checkSupport;

constexpr Step fusionSteps[] = {
    // Attention is recognised by its StableHLO ops.
    Kernel::slabAttention,
    Kernel::convertStableHlo,
    Kernel::fuse,
    // Only fused reductions show that they read the same elements. They leave small maps to fuse.
    Kernel::fuseMoments,
    Kernel::fuse,
    // Only fusion shows which elements an update reads. This can leave maps, which need a layout.
    Kernel::separateUpdates,
    // This decides which axis of a product is its channels, and layouts go by that.
    Kernel::orientProducts,
    // Only the tensors that fusion leaves have a layout.
    Kernel::assignLayouts,
    // These four go by the order in memory.
    {"cpu-sum-narrow-products", "Make reductions of products with few rows or columns",
     sumNarrowProducts},
    Kernel::fuseTotals,
    {"cpu-split-reductions", "Split long reductions into pieces", splitReductions},
    Kernel::spreadGatheredReads,
    // The passes above see through maps, but not through views.
    Kernel::viewReshapes,
    // These two go by which tensors share their memory. The first puts each update next to its
    // convolution.
    Kernel::placeState,
    Kernel::fuseUpdates,
};

// A plan depends on the layouts, and on what has been fused into the convolution. A method that
// the module forces may not fit.
constexpr Step fastPlanStep = {
    "cpu-plan-convolutions", "Choose each convolution's algorithm and blocking",
    [](ModuleOp module) { return planConvolutions(module, true, Store::none()); },
    /*mayRefuse=*/true};
constexpr Step strictPlanStep = {
    "cpu-plan-strict-convolutions", "The same, without Winograd and Strassen",
    [](ModuleOp module) { return planConvolutions(module, false, Store::none()); },
    /*mayRefuse=*/true};

constexpr Step scheduleSteps[] = {
    // Planning has made the packing of each filter an op, which moves too.
    {"cpu-hoist-constants", "Move work on weights alone into a prepare function", hoistConstants},
    // Now little stands between a convolution and the next.
    {"cpu-chain-convolutions", "Keep the tensors between convolutions in the cache",
     chainConvolutions},
    // Equal kernels are merged here, so that the code of each is generated once.
    {"cpu-outline-kernels", "Give each distinct kernel op a function", outlineKernels},
    // This adds copies, which need kernels too.
    {"cpu-plan-memory", "Place every tensor, and make the host functions", planMemory},
    // The types of tensors no longer matter.
    {"cpu-open-kernels", "Move the sizes of each kernel into a table", openKernels},
    // Last, since it counts the buffers of each dispatch.
    {"cpu-mark-aliased-buffers", "Note which buffers a kernel is given twice", markAliasedBuffers},
};

constexpr Step generationStep = {"cpu-generate-kernels", "Generate the code of each kernel",
                                 generateKernels};

// This needs only the kernels' summaries, and so neither their code nor any of the passes below.
constexpr Step hostStep = {"cpu-lower-host", "Lower host functions to the runtime's interface",
                           lowerHost};

constexpr Step tileStep = {"cpu-lower-tiles", "Run tile-decompose and convert-tile-to-vector",
                           tile::lowerTiles};

constexpr Step vectorSteps[] = {
    // Loads sink while their conversions are still single ops.
    {"cpu-sink-loads", "Move loads down to their first use", onEachFunction<sinkLoads>},
    {"cpu-lower-vectors", "Expand ops that LLVM lacks", onEachFunction<lowerVectors>},
    // Half floats are widened before their math is expanded as f32.
    {"cpu-widen-half-floats", "Compute f16 and bf16 in f32", onEachFunction<widenHalfFloats>},
    // The step above would take the instruction's bf16 away.
    {"cpu-lower-pair-products", "Multiply pairs of bf16", lowerPairProducts},
    {"cpu-approximate-activations", "Expand the sums in SiLU and GELU as wholes",
     onEachFunction<approximateActivations>},
    // Some of these are made from the next step's functions.
    {"cpu-expand-functions", "Expand angles, powers and f64 math", onEachFunction<expandFunctions>},
    {"cpu-approximate-math", "Expand f32 math into polynomials", onEachFunction<approximateMath>},
    {"cpu-call-libm", "Call the C library for the remaining math",
     [](ModuleOp module) { return callLibm(module), success(); }},
    {"cpu-convert-to-llvm", "Convert to the LLVM dialect", convertToLlvm},
};

// Only in the LLVM dialect is a buffer a plain pointer.
constexpr Step entryStep = {"cpu-add-entries", "Give each kernel the entry that the runtime calls",
                            addEntries};

void buildKernelPipeline(OpPassManager &passes) {
  addSteps(passes, tileStep);
  // The pieces of a tile repeat each other's index arithmetic, and slice what was just joined.
  passes.addNestedPass<func::FuncOp>(createCSEPass());
  passes.addNestedPass<func::FuncOp>(createCanonicalizerPass());
  addSteps(passes, vectorSteps);
}

/// For one kernel, or for the host functions.
void buildUnitPipeline(OpPassManager &passes) {
  addSteps(passes, generationStep);
  buildKernelPipeline(passes);
  addSteps(passes, entryStep);
}

/// Does to a whole module what `buildSchedulingPipeline` and `emitCode` do unit by unit.
void buildCodegenPipeline(OpPassManager &passes) {
  addSteps(passes, scheduleSteps);
  addSteps(passes, {generationStep, hostStep});
  buildKernelPipeline(passes);
  addSteps(passes, entryStep);
}

LogicalResult printAssembly(ModuleOp module) {
  FailureOr<std::string> text = emitAssembly(module);
  if (succeeded(text))
    llvm::outs() << *text;
  return text;
}

} // namespace

LogicalResult checkSupport(ModuleOp module) { return supportStep.transform(module); }

void buildFusionPipeline(OpPassManager &passes) { addSteps(passes, fusionSteps); }

void buildPlanningPipeline(OpPassManager &passes, const PipelineOptions &options) {
  buildFusionPipeline(passes);
  const Step &planStep = options.fastMath ? fastPlanStep : strictPlanStep;
  auto plan = [options](ModuleOp module) {
    return options.tunes ? planAndTune(module, options.fastMath, *options.store)
                         : planConvolutions(module, options.fastMath, *options.store);
  };
  passes.addPass(createTransformPass(planStep.flag, planStep.summary, plan, planStep.mayRefuse));
}

void buildHostPipeline(OpPassManager &passes, Store &store) {
  addSteps(passes, scheduleSteps);
  passes.addPass(createTransformPass("cpu-identify-kernels", "", [&store](ModuleOp module) {
    return identifyKernels(module, store);
  }));
}

void buildSchedulingPipeline(OpPassManager &passes, const PipelineOptions &options) {
  buildPlanningPipeline(passes, options);
  buildHostPipeline(passes, *options.store);
}

FailureOr<runtime::CodeVariant> emitCode(ModuleOp module, Store &store) {
  if (failed(runPipeline(module, [](OpPassManager &passes) { addSteps(passes, hostStep); })))
    return failure();
  return emitImage(module, buildUnitPipeline, store);
}

void buildCpuPipeline(OpPassManager &passes, const PipelineOptions &options) {
  buildPlanningPipeline(passes, options);
  buildCodegenPipeline(passes);
}

void registerPasses() {
  registerSteps(
      {supportStep, fastPlanStep, strictPlanStep, generationStep, hostStep, tileStep, entryStep});
  registerSteps(fusionSteps);
  registerSteps(scheduleSteps);
  registerSteps(vectorSteps);
  tile::registerPasses();
  registerTransform("cpu-list-ops", "Print what the CPU target does with each op",
                    [](ModuleOp module) { return kernel::listOps(module, kernelPolicy); });
  registerTransform("cpu-print-assembly", "Print the assembly of a module in the LLVM dialect",
                    printAssembly);
  PassPipelineRegistration<>("cpu-codegen", "From planned kernel ops to the LLVM dialect",
                             buildCodegenPipeline);
  PassPipelineRegistration<>("cpu-lower-kernels", "From tile and vector code to the LLVM dialect",
                             buildKernelPipeline);
}

} // namespace faltung::cpu
