#include "onnx/export/Converter.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

Edges outputsOf(Converter &c, Node &node, Operation *op) {
  node.location = op->getLoc();
  for (Value result : op->getResults())
    c.output(node, elementOf(result), shapeOf(result));
  return node.outputs;
}

/// A Loop asks its condition once before it starts, and then at the end of its body.
Edges writeLoop(Converter &c, WhileOp op) {
  Edges start, state;
  for (Value operand : op->getOperands()) {
    start.push_back(c[operand]);
    state.push_back(c.input(elementOf(operand), shapeOf(operand)));
  }
  start.insert(start.begin(), {nullptr, c.convert(op.getCond().front(), start).front()});
  Edges inputs{c.input(c.b.builder.getI64Type(), {}), c.input(c.b.builder.getI1Type(), {})};
  inputs.append(state);
  Graph *body = c.graph(inputs, [&] {
    Edges next = c.convert(op.getBody().front(), state);
    next.insert(next.begin(), c.convert(op.getCond().front(), next).front());
    return next;
  });
  return outputsOf(c, c.node("Loop", start, {{"body", body}}), op);
}

/// The first of `branches` if its condition holds, and else the others in the same way.
Edges writeBranches(Converter &c, Operation *op, MutableArrayRef<Region> branches,
                    ArrayRef<Edge *> conditions) {
  auto first = [&] { return c.convert(branches.front().front(), {}); };
  if (conditions.empty())
    return first();
  Graph *chosen = c.graph({}, first), *others = c.graph({}, [&] {
    return writeBranches(c, op, branches.drop_front(), conditions.drop_front());
  });
  return outputsOf(
      c, c.node("If", {conditions.front()}, {{"then_branch", chosen}, {"else_branch", others}}),
      op);
}

} // namespace

Edges writeControlFlow(Converter &c, Operation *op) {
  // Protobuf's readers stop at a depth of 100, and a graph takes three.
  constexpr unsigned maxBranches = 24;
  if (auto loop = dyn_cast<WhileOp>(op))
    return writeLoop(c, loop);
  if (isa<IfOp>(op))
    return writeBranches(c, op, op->getRegions(), c[op->getOperand(0)]);
  if (!isa<CaseOp>(op))
    return {};
  if (op->getNumRegions() > maxBranches)
    c.refuse("ONNX cannot nest more than " + Twine(maxBranches) + " branches");
  Edges conditions;
  for (unsigned branch : llvm::seq(op->getNumRegions() - 1))
    conditions.push_back(c.apply("Equal", {c[op->getOperand(0)], branch}));
  return writeBranches(c, op, op->getRegions(), conditions);
}

} // namespace faltung::onnx::writing
