// The Triton target's passes, in the order in which they run.
#include "targets/triton/Pipeline.h"

#include "graph/HoistConstants.h"
#include "kernel/Steps.h"
#include "targets/triton/planning/Lifetimes.h"
#include "targets/triton/planning/Passes.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

constexpr Policy policy = {
    .name = "Triton",
    // A serial scan has one thread for each row.
    .lowering = {.maxWindowedScan = 64, .minOnePassAttention = 16},
    .fusion = {.maxRegionSize = 300,
               .maxRecomputations = 4,
               .maxRecomputedArithmetic = 10,
               .recomputesExpensiveOps = false,
               .maxRecomputedTraffic = 1.5,
               // Each method stages an input region that computes, in the form that it needs.
               .countInputPasses = [](GeometryAttr) { return 1.0; },
               .minOnePassMoments = 1,
               // A tile's rows must be of one total.
               .minTotalledPositions = 128},
    .layout = {.orderResult =
                   [](GeometryAttr geometry) {
                     return llvm::to_vector(llvm::seq<int64_t>(std::ssize(geometry.getAxes()) + 2));
                   },
               .minChannelRun = 8}};

using Kernel = Steps<policy>;

LogicalResult hoistConstants(ModuleOp module) {
  return graph::hoistConstants(module, [](Operation *op) {
    return isa<ViewOp>(op) ? graph::Hoisting::Never : graph::Hoisting::UnlessInflating;
  });
}

// The kernel layer's order has the reasons that the CPU's pipeline gives.
constexpr Step fusionSteps[] = {
    Kernel::slabAttention,
    Kernel::convertStableHlo,
    Kernel::fuse,
    Kernel::fuseMoments,
    Kernel::fuse,
    // Only fusion shows which tensors are stored.
    {"triton-narrow-tensors", "Store no float wider than it was computed", narrowTensors},
    Kernel::separateUpdates,
    Kernel::orientProducts,
    Kernel::assignLayouts,
    Kernel::fuseTotals,
    // A gather has its own layout of threads, which Triton converts through shared memory.
    Kernel::spreadGatheredReads,
    // A filter that is in that order already then becomes a view.
    {"triton-pack-operands", "Give each convolution a filter with its channels last", packOperands},
    Kernel::viewReshapes,
    Kernel::placeState,
    Kernel::fuseUpdates,
    {"triton-hoist-constants", "Move work on weights alone into a prepare function",
     hoistConstants},
};

constexpr Step winogradStep = {"triton-offer-winograd",
                               "Mark the layers that may take Winograd's way", offerWinograd};

constexpr Step hostSteps[] = {
    {"triton-count-loops", "Decide loops and their branches ahead", countLoops},
    // Last, since it goes by the order of all ops.
    {"triton-insert-copies", "Copy the tensors that may not be overwritten", insertCopies},
};

} // namespace

LogicalResult checkSupport(ModuleOp module) { return Kernel::checkSupport.transform(module); }

void buildPipeline(OpPassManager &passes, bool fastMath) {
  addSteps(passes, fusionSteps);
  if (fastMath)
    addSteps(passes, winogradStep);
  addSteps(passes, hostSteps);
}

void registerPasses() {
  // The flags of the kernel layer's own steps go by the CPU's policy.
  for (const Step &step : fusionSteps)
    if (step.flag.starts_with("triton-"))
      registerSteps(step);
  registerSteps(winogradStep);
  registerSteps(hostSteps);
}

} // namespace faltung::triton
