#include "targets/cpu/KernelPolicy.h"

#include "support/Integers.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// A convolution fills its patch again for each block of output channels.
double countInputPasses(GeometryAttr geometry) {
  constexpr int64_t usualBlock = 256;
  return static_cast<double>(divideUp(geometry.getOutputChannels(), usualBlock));
}

/// Channels are last, because vectors hold channels. A batch of wide matrix products is stored one
/// matrix after the other: the kernels that follow then share out the matrices among threads in the
/// same way, and each finds its own in its cache.
SmallVector<int64_t> orderResult(GeometryAttr geometry) {
  if (geometry.getAxes().size() == 1 && geometry.getGroups() > 1 &&
      geometry.getOutputChannels() > 128)
    return {1, 0, 2};
  return llvm::to_vector(llvm::seq<int64_t>(std::ssize(geometry.getAxes()) + 2));
}

} // namespace

constexpr Policy kernelPolicy = {
    .name = "CPU",
    .lowering = {.maxWindowedScan = 16, .minOnePassAttention = 16},
    .fusion =
        {
            // This keeps compile time linear and values in registers.
            .maxRegionSize = 300,
            .maxRecomputations = 4,
            .maxRecomputedArithmetic = 10,
            .recomputesExpensiveOps = false,
            .maxRecomputedTraffic = 1.5,
            .countInputPasses = countInputPasses,
            // Arithmetic in f64 costs less than a second pass over memory.
            .minOnePassMoments = 1,
            .minTotalledPositions = 64,
        },
    .layout = {.orderResult = orderResult, .minChannelRun = 8},
};

} // namespace faltung::cpu
