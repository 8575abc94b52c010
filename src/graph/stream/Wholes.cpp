#include "graph/stream/Wholes.h"

#include "graph/InlineCalls.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "support/Invariant.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace faltung::graph {

Wholes::Wholes(func::FuncOp entry, const Stages &stages)
    : builder(entry.front().getTerminator()), stages(stages),
      terminator(entry.front().getTerminator()),
      oldOps(llvm::make_pointer_range(entry.front().without_terminator())) {}

Value Wholes::get(Value old) {
  if (Value known = stored.lookup(old))
    return known;
  invariant(!stages.producerOf(old), "a stage comes before those that read it whole");
  // Ops on weights stay where they are, but a broadcast would be alive from there on.
  Operation *op = old.getDefiningOp();
  if (!op || (stages.isWeight(old) && !isa<stablehlo::BroadcastInDimOp>(op)))
    return old;
  if (Value known = inlined.lookup(old))
    return known;
  Value value = copy(op)->getResult(0);
  return inlined[old] = value;
}

Operation *Wholes::copy(Operation *op) {
  IRMapping mapping;
  for (Value read : readsOf(op))
    mapping.map(read, get(read));
  return builder.clone(*op, mapping);
}

void Wholes::compute(const Stage &stage) {
  for (auto [old, value] : llvm::zip_equal(stage.op->getResults(), copy(stage.op)->getResults()))
    stored[old] = value;
}

void Wholes::set(Value old, Value written) {
  stored[old] = written;
  fromLoops.insert(old);
}

bool Wholes::isChannelsLast(Value old) const {
  return fromLoops.contains(old) && !stages.isResult(old);
}

void Wholes::finish(ValueRange results) {
  terminator->setOperands(results);
  for (Operation *op : llvm::reverse(oldOps))
    if (op->use_empty())
      op->erase();
  eraseDeadOps(terminator->getParentOp());
}

} // namespace faltung::graph
