// Gather and scatter, in the forms of graph/Lookups.h.
#include "graph/Lookups.h"

#include "onnx/export/Converter.h"
#include "stablehlo/building/Arrays.h"
#include "support/Invariant.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

/// ONNX counts a negative index from the end, and fails on one that is out of range.
Edge *writeGather(Converter &c, GatherOp op) {
  std::optional<graph::Take> take = graph::Take::of(op);
  invariant(take && Sizes(take->indexAxes).equals(take->axis), "a gather takes in place");
  Edge *x = c[op.getOperand()];
  int64_t highest = x->shape[take->axis] - 1;
  if (std::optional<std::vector<Number>> numbers = numbersOf(op.getStartIndices()))
    return c.take(x, take->axis, llvm::map_to_vector(*numbers, [&](Number position) {
                    return int64_t(std::clamp<Number>(position, 0, highest));
                  }));
  Edge *indices = c[graph::clampIndex({c.b, op.getStartIndices()}, highest)];
  return c.emit("Gather", {x, c.reshape(indices, shapeOf(op)[take->axis])}, shapeOf(op),
                {{"axis", take->axis}});
}

Attributes reductionOf(Converter &c, ScatterOp op) {
  Block &body = op.getUpdateComputation().front();
  if (body.getTerminator()->getOperand(0) == body.getArgument(1))
    return {};
  Operation *step = conv::soleStepOf(op.getUpdateComputation());
  Type element = elementOf(op.getResult(0));
  if (!isa_and_nonnull<AddOp, MulOp, MaxOp, MinOp>(step) || element.isUnsignedInteger(64))
    c.refuse("ONNX can only replace, add, multiply, or keep the larger or the smaller");
  c.requireOpset(isa<AddOp, MulOp>(step) ? 16 : 18,
                 "scatter that combines by " + step->getName().stripDialect());
  return {{"reduction", std::string(isa<AddOp>(step)   ? "add"
                                    : isa<MulOp>(step) ? "mul"
                                    : isa<MaxOp>(step) ? "max"
                                                       : "min")}};
}

/// The updates that are dropped go to one more row. ScatterElements, since ONNX Runtime's ScatterND
/// lets threads race for a row.
Edge *writeScatter(Converter &c, ScatterOp op) {
  if (op.getNumResults() != 1)
    c.refuse("ONNX scatters one tensor at a time");
  Attributes attributes = reductionOf(c, op);
  Type element = elementOf(op.getResult(0)), type = carrierOf(widened(element));
  Edge *x = c.cast(c[op.getInputs().front()], type),
       *updates = c.cast(c[op.getUpdates().front()], type);
  Shape shape = x->shape, longer{shape[0] + 1, shape[1]};
  x = c.emit("Pad", {x, c.integers({0, 0, 1, 0})}, longer);
  Edge *indices = c.expand(c[op.getScatterIndices()], updates->shape);
  x = c.emit("ScatterElements", {x, indices, updates}, longer, attributes);
  return c.cast(c.emit("Slice", {x, c.integers({0}), c.integers(shape[0]), c.integers({0})}, shape),
                element);
}

} // namespace

Edge *writeLookup(Converter &c, Operation *op) {
  if (auto gather = dyn_cast<GatherOp>(op))
    return writeGather(c, gather);
  auto scatter = dyn_cast<ScatterOp>(op);
  return scatter ? writeScatter(c, scatter) : nullptr;
}

} // namespace faltung::onnx::writing
