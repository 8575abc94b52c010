#include "targets/cpu/opening/Summarize.h"

#include "support/Integers.h"
#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/planning/SumNarrowProducts.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

constexpr size_t mostInputsNamed = 3;

/// Such as "conv f32[1,8,8,4], f32[16] -> f32[1,8,8,16]". A packed filter's shape would say
/// nothing.
std::string describe(Operation *op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  auto list = [&](ValueRange tensors) {
    llvm::interleaveComma(tensors.getTypes(), stream, [&](Type type) {
      stream << cast<ShapedType>(type).getElementType() << '[';
      llvm::interleave(cast<ShapedType>(type).getShape(), stream, ",");
      stream << ']';
    });
  };
  ValueRange inputs =
      op->getBlock()->getArguments().drop_front(isa<AttentionOp>(op) ? 0 : op->getNumOperands());
  stream << op->getName().stripDialect() << (inputs.empty() ? "" : " ");
  list(inputs.take_front(mostInputsNamed));
  stream << (inputs.size() > mostInputsNamed ? ", ... -> " : " -> ");
  list(op->getResults());
  return text;
}

std::string describe(GeometryAttr geometry, const ConvPlan &plan) {
  std::string text = plan.describe();
  if (plan.algorithm == Algorithm::Direct &&
      llvm::all_of(geometry.getAxes(), [](AxisAttr axis) { return axis.getWindow() == 1; }))
    text.replace(0, text.find(','), "matrix product");
  return text;
}

/// Products with inserted zeros are not counted; those with padding are.
int64_t countFlops(GeometryAttr geometry) {
  double flops = 2.0 * static_cast<double>(productOf(geometry.getFilterExtents()));
  for (AxisAttr axis : geometry.getAxes())
    flops *= static_cast<double>(axis.getOutput()) / static_cast<double>(axis.getInputDilation());
  return static_cast<int64_t>(std::min(flops, 0x1p62));
}

} // namespace

host::KernelSummary summarize(Operation *op, int64_t tasks) {
  host::KernelSummary summary{
      .tasks = tasks, .name = describe(op), .algorithm = op->getName().stripDialect().str()};
  if (auto conv = dyn_cast<ConvOp>(op)) {
    summary.algorithm = describe(conv.getGeometry(), cast<PlanAttr>(conv.getPlanAttr()).getPlan());
    summary.flops = countFlops(conv.getGeometry());
  } else if (auto flops = op->getAttrOfType<IntegerAttr>(flopsAttributeName)) {
    summary.flops = flops.getInt();
  }
  if (auto chain = dyn_cast<ChainOp>(op)) {
    SmallVector<std::string> algorithms;
    for (ConvOp conv : chain.getBody().getOps<ConvOp>()) {
      std::string plan = describe(conv.getGeometry(), cast<PlanAttr>(conv.getPlanAttr()).getPlan());
      algorithms.push_back(plan.substr(0, plan.find(',')));
      summary.flops += countFlops(conv.getGeometry());
    }
    summary.algorithm = "chain, " + llvm::join(algorithms, " > ");
  }
  if (auto attention = dyn_cast<AttentionOp>(op))
    summary.flops =
        2 * productOf(getIndexExtents(attention.getScore())) *
        (attention.getKeys().getType().getDimSize(2) + attention.getType().getDimSize(2));
  return summary;
}

} // namespace faltung::cpu
