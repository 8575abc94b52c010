#include "kernel/fusion/ScalarRegion.h"
#include "support/Integers.h"
#include "targets/Footprint.h"
#include "targets/triton/planning/ConvPlan.h"
#include "targets/triton/planning/Lifetimes.h"
#include "targets/triton/planning/Passes.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// With fewer, the transformed input costs more to move than the products save.
constexpr int64_t leastChannels = 64;

/// The errors of f16 are below the rounding of a bf16 result, and of no finer one.
bool suitsWinograd(ConvOp conv) {
  GeometryAttr geometry = conv.getGeometry();
  auto isSum = [](arith::AtomicRMWKind kind) { return kind == arith::AtomicRMWKind::addf; };
  return conv.getInputType().isBF16() && roundsItsSums(conv) && isPrepared(filterOf(conv)) &&
         geometry.getGroups() == 1 && geometry.getInputChannels() % 16 == 0 &&
         std::min(geometry.getInputChannels(), geometry.getOutputChannels()) >= leastChannels &&
         llvm::all_of(geometry.getAxes(), [](AxisAttr x) { return x.getInputDilation() == 1; }) &&
         llvm::all_of(conv.getCombiners(), isSum) && !costOf(conv.getInput()).hasLoop;
}

/// The one that saves most, and of those that save nearly as much the outermost.
std::optional<unsigned> chooseAxis(GeometryAttr geometry) {
  std::optional<unsigned> best;
  double bestShare = 0.8;
  for (auto [index, axis] : llvm::enumerate(geometry.getAxes())) {
    double share =
        static_cast<double>(divideUp(axis.getOutput(), winogradOutputs) * winogradPoints) /
        static_cast<double>(3 * axis.getOutput());
    if (axis.getWindow() == 3 && axis.getStride() == 1 && axis.getWindowDilation() == 1 &&
        share < 0.98 * bestShare)
      std::tie(best, bestShare) = std::pair(index, share);
  }
  return best;
}

} // namespace

LogicalResult offerWinograd(ModuleOp module) {
  auto limit = module->getAttrOfType<IntegerAttr>(mostSpareAttributeName);
  int64_t spare = limit ? limit.getInt() : unbounded;
  module.walk([&](ConvOp conv) {
    std::optional<unsigned> axis = chooseAxis(conv.getGeometry());
    if (axis && conv->getParentOfType<func::FuncOp>().isPublic() && suitsWinograd(conv) &&
        winogradFilterBytesOf(conv) <= spare) {
      spare -= winogradFilterBytesOf(conv);
      conv->setAttr(winogradAttributeName, Builder(conv).getI64IntegerAttr(*axis));
    }
  });
  return success();
}

} // namespace faltung::triton
