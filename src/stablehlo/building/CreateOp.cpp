#include "stablehlo/building/CreateOp.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

unsigned fixedResultCount(OperationName name) {
  if (name.hasTrait<OpTrait::NResults<3>::Impl>())
    return 3;
  return name.hasTrait<OpTrait::NResults<2>::Impl>() ? 2 : name.hasTrait<OpTrait::OneResult>();
}

/// A shape rule trusts the counts and kinds of what it is given. The first phase of verification
/// checks just those, so it runs on a trial op whose results are stand-ins.
LogicalResult inferResultTypes(OperationState &state) {
  Type standIn = RankedTensorType::get({}, Float32Type::get(state.getContext()));
  if (state.name.hasTrait<OpTrait::Elementwise>() && !state.operands.empty())
    standIn = state.operands.front().getType();
  state.types.assign(fixedResultCount(state.name), standIn);
  OwningOpRef<Operation *> trial = Operation::create(state);
  Operation *op = trial.get();
  state.types.clear();
  if (failed(state.name.verifyInvariants(op)) ||
      failed(cast<InferTypeOpInterface>(op).inferReturnTypes(
          op->getContext(), op->getLoc(), op->getOperands(), op->getRawDictionaryAttrs(),
          op->getPropertiesStorage(), op->getRegions(), state.types)))
    return failure();
  for (auto [region, taken] : llvm::zip_equal(state.regions, op->getRegions()))
    region->takeBody(taken);
  return success();
}

LogicalResult completeState(OperationState &state) {
  auto report = [&] { return emitError(state.location) << state.name << ": "; };
  if (!state.name.isRegistered())
    return report() << "there is no such op";
  if (failed(state.name.verifyInherentAttrs(state.attributes, report)))
    return failure();
  if (!state.types.empty())
    return success();
  if (state.name.hasInterface<InferTypeOpInterface>())
    return inferResultTypes(state);
  if (fixedResultCount(state.name) != 0)
    return report() << "the result types must be given";
  return success();
}

} // namespace

OwningOpRef<Operation *> createOp(OperationState &state) {
  if (failed(completeState(state)))
    return nullptr;
  OwningOpRef<Operation *> op = Operation::create(state);
  // Not mlir::verify, which would index the whole block for dominance at each op with a region.
  if (failed(state.name.verifyInvariants(op.get())) ||
      failed(state.name.verifyRegionInvariants(op.get())))
    return nullptr;
  return op;
}

} // namespace faltung::stablehlo
