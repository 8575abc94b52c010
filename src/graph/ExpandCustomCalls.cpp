#include "graph/Expand.h"

#include "stablehlo/building/CreateOp.h"
#include "stablehlo/ops/CallOps.h"
#include "stablehlo/ops/ChloOps.h"
#include "stablehlo/ops/ControlFlowOps.h"

using namespace mlir;

namespace faltung::graph {
namespace {

/// Describes the chlo op that `call` stands for, if there is one.
std::optional<OperationState> findMeaning(stablehlo::CustomCallOp call) {
  StringRef name = call.getCallTargetName();
  if (!name.consume_front("mhlo."))
    return std::nullopt;
  if (llvm::is_contained<StringRef>(
          {"acos", "acosh", "asin", "asinh", "atanh", "cosh", "erf", "mulhi", "sinh", "tan"}, name))
    return OperationState(call.getLoc(), ("chlo." + name).str());

  auto options = call->getAttrOfType<DictionaryAttr>("mhlo.attributes");
  if (name != "topk" || !options)
    return std::nullopt;
  auto largest = options.getAs<BoolAttr>("largest");
  auto k = options.getAs<IntegerAttr>("k");
  if (!k || (largest && !largest.getValue()))
    return std::nullopt;
  OperationState state(call.getLoc(), chlo::TopKOp::getOperationName());
  state.addAttribute("k", k);
  return state;
}

LogicalResult expandCall(stablehlo::CustomCallOp call) {
  std::optional<OperationState> state = findMeaning(call);
  if (!state)
    return success();
  auto tuple = call.getNumResults() == 1 ? dyn_cast<TupleType>(call.getType(0)) : TupleType();
  state->addOperands(call.getInputs());
  state->addTypes(tuple ? TypeRange(tuple.getTypes()) : TypeRange(call.getResultTypes()));
  // A custom call may have any types, so the reader could not check these.
  OwningOpRef<Operation *> checked = stablehlo::createOp(*state);
  if (!checked)
    return failure();
  OpBuilder builder(call);
  Operation *op = builder.insert(checked.release());
  call->replaceAllUsesWith(
      tuple ? stablehlo::TupleOp::create(builder, call.getLoc(), op->getResults()) : op);
  call.erase();
  return success();
}

} // namespace

LogicalResult expandCustomCalls(ModuleOp module) {
  module.getContext()->loadDialect<chlo::ChloDialect>();
  return failure(
      module.walk([](stablehlo::CustomCallOp call) { return WalkResult(expandCall(call)); })
          .wasInterrupted());
}

} // namespace faltung::graph
