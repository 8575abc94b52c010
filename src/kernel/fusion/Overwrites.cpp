#include "kernel/fusion/Overwrites.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/RegionIndices.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace faltung::kernel {

Value findViewed(Value tensor) {
  auto view = tensor.getDefiningOp<ViewOp>();
  return view ? findViewed(view.getSource()) : tensor;
}

memref::StoreOp findSliceStore(UpdateOp update) {
  SmallVector<memref::StoreOp> stores;
  update.walk([&](memref::StoreOp store) { stores.push_back(store); });
  return update.getNumResults() == 1 && stores.size() == 1 && stores[0]->getParentOp() == update
             ? stores[0]
             : nullptr;
}

bool canDelay(Operation *op, Operation *user) {
  Operation *place = op->getBlock()->findAncestorOpInBlock(*user);
  // An update that reads what it overwrites is left to `separateUpdates`.
  auto overwritesMeanwhile = [&](Operation *other) {
    return isa<UpdateOp, scf::WhileOp>(other) && other->getBlock() == op->getBlock() &&
           op->isBeforeInBlock(other) &&
           (other == place ? isa<scf::WhileOp>(other) : other->isBeforeInBlock(place));
  };
  auto elementsOf = [](Value tensor) {
    return cast<ShapedType>(tensor.getType()).getNumElements();
  };
  auto lasts = [&](Value tensor) {
    return elementsOf(tensor) <= elementsOf(op->getResult(0)) ||
           llvm::none_of(tensor.getUsers(), overwritesMeanwhile);
  };
  return llvm::all_of(op->getRegions(), [&](Region &region) { return readsOnly(region, lasts); });
}

SmallVector<Value> findReusableInputs(OpResult result) {
  Operation *op = result.getOwner();
  auto conv = dyn_cast<ConvOp>(op);
  if (conv ? conv.getDestination() || result != conv.getResult() : !isa<MapOp>(op))
    return {};
  Region &last = conv ? conv.getOutput() : op->getRegion(0);
  auto type = cast<ShapedType>(result.getType());
  RegionIndices indices(last);
  AffineExpr written = conv ? indices.getSpace().simplify(conv.getResultAddress())
                            : indices.addressOf(type, last.getArguments());

  llvm::MapVector<Value, bool> isReusable;
  op->walk([&](tensor::ExtractOp read) {
    isReusable.try_emplace(read.getTensor(), true).first->second &=
        last.isAncestor(read->getParentRegion()) &&
        read.getTensor().getType().getNumElements() == type.getNumElements() &&
        getStorageBytes(read.getType()) == getStorageBytes(type.getElementType()) &&
        indices.addressOf(read) == written;
  });
  isReusable.remove_if([](auto &entry) { return !entry.second; });
  return llvm::to_vector(isReusable.keys());
}

} // namespace faltung::kernel
