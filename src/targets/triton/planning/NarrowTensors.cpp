#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/ir/KernelOps.h"
#include "targets/triton/planning/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// What the map or the convolution that makes a tensor yields, if it widens that last.
OpOperand *findWidened(Value tensor) {
  Operation *producer = tensor.getDefiningOp();
  auto conv = dyn_cast_or_null<ConvOp>(producer);
  if (conv ? tensor != conv.getResult() || conv.getDestination()
           : !isa_and_nonnull<MapOp>(producer))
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

void leaveOutWidening(Value tensor, OpOperand *element) {
  element->set(narrowOf(element));
  setElementType(tensor, element->get().getType());
  simplifyRegions(tensor.getDefiningOp());
}

void widenInReaders(Value tensor) {
  OpOperand *element = findWidened(tensor);
  if (!element || !llvm::all_of(tensor.getUsers(), llvm::IsaPred<tensor::ExtractOp>))
    return;
  leaveOutWidening(tensor, element);
  for (Operation *read : tensor.getUsers()) {
    OpBuilder builder(read->getNextNode());
    Value value = read->getResult(0);
    auto widened = arith::ExtFOp::create(builder, read->getLoc(), value.getType(), value);
    value.replaceAllUsesExcept(widened, widened);
    value.setType(getElementTypeOrSelf(tensor));
  }
}

void narrow(AttentionOp attention) {
  auto elements = llvm::map_to_vector(attention->getOperands(), [](Value operand) {
    return operand.hasOneUse() ? findWidened(operand) : nullptr;
  });
  if (llvm::is_contained(elements, nullptr))
    return;
  Type type = narrowOf(elements.front()).getType();
  if (!llvm::all_of(elements, [&](OpOperand *x) { return narrowOf(x).getType() == type; }) ||
      !isOnlyReadAs(attention, type))
    return;
  for (auto [operand, element] : llvm::zip_equal(attention->getOperands(), elements))
    leaveOutWidening(operand, element);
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

LogicalResult narrowTensors(ModuleOp module) {
  SmallVector<Operation *> kernels;
  module.walk([&](Operation *op) {
    if (isKernelOp(op))
      kernels.push_back(op);
  });
  for (Operation *op : kernels) {
    if (auto attention = dyn_cast<AttentionOp>(op))
      narrow(attention);
    else
      widenInReaders(op->getResult(0));
  }
  return success();
}

} // namespace faltung::triton
