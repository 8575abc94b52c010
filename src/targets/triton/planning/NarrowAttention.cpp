#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/ir/KernelOps.h"
#include "targets/triton/planning/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// What the kernel that makes an operand for the attention alone yields, if it widens that last.
OpOperand *findWidened(Value operand) {
  Operation *producer = operand.getDefiningOp();
  auto conv = dyn_cast_or_null<ConvOp>(producer);
  if (!operand.hasOneUse() || !(conv ? operand == conv.getResult() && !conv.getDestination()
                                     : isa_and_nonnull<MapOp>(producer)))
    return nullptr;
  Region &region = conv ? conv.getOutput() : producer->getRegion(0);
  OpOperand &element = region.front().getTerminator()->getOpOperand(0);
  return element.get().getDefiningOp<arith::ExtFOp>() ? &element : nullptr;
}

Value narrowOf(OpOperand *element) { return element->get().getDefiningOp()->getOperand(0); }

bool isOnlyReadAs(Value tensor, Type type) {
  auto rounds = [&](Operation *op) {
    return isa<arith::TruncFOp>(op) && op->getResult(0).getType() == type;
  };
  return llvm::all_of(tensor.getUsers(), [&](Operation *read) {
    return isa<tensor::ExtractOp>(read) && llvm::all_of(read->getUsers(), rounds);
  });
}

void setElementType(Value tensor, Type type) {
  tensor.setType(cast<RankedTensorType>(tensor.getType()).clone(type));
}

void narrow(AttentionOp attention) {
  auto elements = llvm::map_to_vector(attention->getOperands(), findWidened);
  if (llvm::is_contained(elements, nullptr))
    return;
  Type type = narrowOf(elements.front()).getType();
  if (!llvm::all_of(elements, [&](OpOperand *x) { return narrowOf(x).getType() == type; }) ||
      !isOnlyReadAs(attention, type))
    return;
  for (auto [operand, element] : llvm::zip_equal(attention->getOperands(), elements)) {
    element->set(narrowOf(element));
    setElementType(operand, type);
    simplifyRegions(operand.getDefiningOp());
  }
  setElementType(attention, type);
  for (Operation *read : attention->getUsers()) {
    read->getResult(0).setType(type);
    for (Operation *rounding : llvm::to_vector(read->getUsers())) {
      rounding->replaceAllUsesWith(read);
      rounding->erase();
    }
  }
}

} // namespace

LogicalResult narrowAttention(ModuleOp module) {
  llvm::for_each(collectOps<AttentionOp>(module), narrow);
  return success();
}

} // namespace faltung::triton
