#include "targets/cpu/codegen/SinkLoads.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

class Sinker {
public:
  void sink(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (isLoad(&op) || continuesLoad(&op)) {
        waiting.insert(&op);
        order.push_back(&op);
      } else if (isBarrier(&op)) {
        for (Operation *load : std::exchange(order, {}))
          place(load, &op);
      } else {
        placeOperands(&op, &op);
      }
    }
  }

private:
  static bool isLoad(Operation *op) {
    return isa<memref::LoadOp, vector::LoadOp, vector::MaskedLoadOp, vector::GatherOp>(op);
  }

  static bool isBarrier(Operation *op) {
    if (op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>())
      return true;
    return !isMemoryEffectFree(op) && !isa<memref::PrefetchOp>(op);
  }

  bool continuesLoad(Operation *op) const {
    return op->getNumOperands() == 1 && !isBarrier(op) &&
           waiting.contains(op->getOperand(0).getDefiningOp());
  }

  void place(Operation *op, Operation *before) {
    if (!waiting.erase(op))
      return;
    placeOperands(op, before);
    op->moveBefore(before);
  }

  void placeOperands(Operation *op, Operation *before) {
    for (Value operand : op->getOperands())
      place(operand.getDefiningOp(), before);
  }

  DenseSet<Operation *> waiting;
  SmallVector<Operation *> order;
};

} // namespace

void sinkLoads(Operation *root) {
  root->walk([](Block *block) { Sinker().sink(*block); });
}

} // namespace faltung::cpu
