#include "graph/Expand.h"

#include "graph/InlineCalls.h"
#include "graph/ValueSplitter.h"
#include "stablehlo/ops/ControlFlowOps.h"

using namespace mlir;

namespace faltung::graph {
namespace {

using namespace stablehlo;

class TupleSplitter final : public ValueSplitter {
  bool isSplit(Type type) override { return isa<TupleType>(type); }

  SmallVector<Type> partTypes(Type type) override {
    return allPartTypes(cast<TupleType>(type).getTypes());
  }

  Values split(TensorBuilder &b, Value whole) override {
    Values elements;
    for (auto [position, type] : llvm::enumerate(cast<TupleType>(whole.getType()).getTypes()))
      elements.push_back(GetTupleElementOp::create(b.builder, b.loc, type, whole, position));
    return splitAll(b, elements);
  }

  Value join(TensorBuilder &b, Type type, ValueRange parts) override {
    return TupleOp::create(b.builder, b.loc, type,
                           joinAll(b, cast<TupleType>(type).getTypes(), parts));
  }
};

} // namespace

LogicalResult flattenTuples(ModuleOp module) {
  TupleSplitter splitter;
  module.walk([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op))
      splitter.splitSignature(function);
    else if (isa<WhileOp, IfOp, CaseOp, OptimizationBarrierOp>(op))
      splitter.splitAround(op);
  });
  module.walk([](GetTupleElementOp op) {
    if (auto tuple = op.getOperand().getDefiningOp<TupleOp>())
      op.replaceAllUsesWith(tuple.getOperand(op.getIndex()));
  });
  eraseDeadOps(module);
  return success();
}

} // namespace faltung::graph
