#include "targets/cpu/kernels/GenerateKernel.h"

#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/planning/ConvOperands.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// Products with inserted zeros are not counted; those with padding are.
int64_t countFlops(kernel::GeometryAttr geometry) {
  double flops = 2.0 * static_cast<double>(productOf(geometry.getFilterExtents()));
  for (kernel::AxisAttr axis : geometry.getAxes())
    flops *= static_cast<double>(axis.getOutput()) / static_cast<double>(axis.getInputDilation());
  return static_cast<int64_t>(std::min(flops, 0x1p62));
}

bool isMatrixProduct(kernel::GeometryAttr geometry) {
  return llvm::all_of(geometry.getAxes(),
                      [](kernel::AxisAttr axis) { return axis.getWindow() == 1; });
}

} // namespace

FailureOr<KernelLaunch> generateKernel(OpBuilder &builder, Operation *op, const KernelFrame &frame,
                                       const CpuDescription &cpu) {
  KernelBuilder kernel(builder, op->getLoc(), frame);
  KernelLaunch launch;
  launch.algorithm = op->getName().stripDialect();
  if (auto map = dyn_cast<kernel::MapOp>(op)) {
    launch.tasks = generateMap(kernel, map, cpu.vectorBytes);
  } else if (auto reduce = dyn_cast<kernel::ReduceOp>(op)) {
    launch.tasks = generateReduce(kernel, reduce, cpu.vectorBytes);
  } else if (auto update = dyn_cast<kernel::UpdateOp>(op)) {
    launch.tasks = generateUpdate(kernel, update);
  } else {
    auto geometry = op->getAttrOfType<kernel::GeometryAttr>("geometry");
    auto attribute = op->getAttrOfType<DictionaryAttr>("plan");
    std::optional<ConvPlan> plan =
        attribute ? ConvPlan::fromAttribute(attribute, geometry.getAxes().size()) : std::nullopt;
    if (!plan)
      return op->emitOpError("has no valid plan");
    ConvLayout layout(geometry, *plan);
    if (auto conv = dyn_cast<kernel::ConvOp>(op)) {
      if (plan->readsInPlace && !findPlainInput(conv))
        return op->emitOpError("has an input that cannot be read in place");
      launch.tasks = plan->algorithm == Algorithm::Sliding
                         ? generateSlidingConv(kernel, conv, layout)
                         : generateConv(kernel, conv, layout);
      launch.algorithm = plan->describe();
      if (plan->algorithm == Algorithm::Direct && isMatrixProduct(geometry))
        launch.algorithm.replace(0, launch.algorithm.find(','), "matrix product");
      launch.flops = countFlops(geometry);
    } else {
      launch.tasks = generatePackFilter(kernel, cast<kernel::PackFilterOp>(op), layout);
    }
  }
  launch.scratchBytes = kernel.getScratchBytes();
  return launch;
}

} // namespace faltung::cpu
