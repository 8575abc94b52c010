#include "targets/cpu/kernels/GenerateKernel.h"

#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/machine/CpuDescription.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Products with inserted zeros are not counted; those with padding are.
int64_t countFlops(GeometryAttr geometry) {
  double flops = 2.0 * static_cast<double>(productOf(geometry.getFilterExtents()));
  for (AxisAttr axis : geometry.getAxes())
    flops *= static_cast<double>(axis.getOutput()) / static_cast<double>(axis.getInputDilation());
  return static_cast<int64_t>(std::min(flops, 0x1p62));
}

std::string describe(GeometryAttr geometry, const ConvPlan &plan) {
  std::string text = plan.describe();
  if (plan.algorithm == Algorithm::Direct &&
      llvm::all_of(geometry.getAxes(), [](AxisAttr axis) { return axis.getWindow() == 1; }))
    text.replace(0, text.find(','), "matrix product");
  return text;
}

/// The plan is verified even where passes are not, since a wrong one would write out of bounds.
FailureOr<ConvLayout> findLayout(Operation *op, GeometryAttr geometry, PlanAttrInterface plan) {
  if (!isa_and_present<PlanAttr>(plan))
    return op->emitOpError("has no plan for a CPU");
  if (failed(plan.verifyUse(op)))
    return failure();
  return ConvLayout(geometry, cast<PlanAttr>(plan).getPlan());
}

} // namespace

FailureOr<KernelLaunch> generateKernel(OpBuilder &builder, Operation *op, const KernelFrame &frame,
                                       const CpuDescription &cpu) {
  KernelBuilder kernel(builder, op->getLoc(), frame);
  KernelLaunch launch;
  launch.algorithm = op->getName().stripDialect();
  if (auto map = dyn_cast<MapOp>(op)) {
    launch.tasks = generateMap(kernel, map, cpu.vectorBytes);
  } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
    launch.tasks = generateReduce(kernel, reduce, cpu.vectorBytes);
  } else if (auto update = dyn_cast<UpdateOp>(op)) {
    launch.tasks = generateUpdate(kernel, update, cpu.vectorBytes);
  } else if (auto pack = dyn_cast<PackFilterOp>(op)) {
    FailureOr<ConvLayout> layout = findLayout(pack, pack.getGeometry(), pack.getPlan());
    if (failed(layout))
      return failure();
    launch.tasks = generatePackFilter(kernel, pack, *layout);
  } else {
    auto conv = cast<ConvOp>(op);
    FailureOr<ConvLayout> layout = findLayout(conv, conv.getGeometry(), conv.getPlanAttr());
    if (failed(layout))
      return failure();
    auto emit = layout->plan.algorithm == Algorithm::Sliding ? emitSlidingConv : emitConv;
    emit(ConvTask(kernel, conv, *layout));
    launch.tasks = layout->tasks;
    launch.algorithm = describe(conv.getGeometry(), layout->plan);
    launch.flops = countFlops(conv.getGeometry());
  }
  launch.scratchBytes = kernel.getScratchBytes();
  return launch;
}

} // namespace faltung::cpu
