#include "targets/ttnn/ir/Lifetimes.h"

#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace faltung::ttnn {

static bool isPrepared(Value x) { return isa_and_nonnull<func::CallOp>(x.getDefiningOp()); }

SmallVector<Value> readInside(Operation *op) {
  SetVector<Value> values;
  getUsedValuesDefinedAbove(op->getRegions(), values);
  return llvm::filter_to_vector(values, [](Value x) { return storageOf(x).has_value(); });
}

LastUses LastUses::of(Operation *op) {
  Block *block = op->getBlock();
  auto endsHere = [&](Value x) {
    return storageOf(x) && x.getParentBlock() == block && !isPrepared(x) &&
           llvm::none_of(x.getUsers(), [&](Operation *user) {
             return op->isBeforeInBlock(block->findAncestorOpInBlock(*user));
           });
  };
  LastUses last{.inside = llvm::filter_to_vector(readInside(op), endsHere)};
  for (Value x : op->getOperands())
    if (endsHere(x) && !llvm::is_contained(last.operands, x) && !llvm::is_contained(last.inside, x))
      last.operands.push_back(x);
  return last;
}

bool areAlike(Operation *one, Operation *other) {
  return one->getName() == other->getName() &&
         one->getAttrDictionary() == other->getAttrDictionary() &&
         one->getOperandTypes().front() == other->getOperandTypes().front() &&
         getElementTypeOrSelf(one->getResult(0)) == getElementTypeOrSelf(other->getResult(0));
}

bool keepsItsWeights(Operation *op) {
  return isa<Conv2dOp, ConvTranspose2dOp>(op) &&
         llvm::all_of(op->getOperands().drop_front(), [&](Value x) {
           return isPrepared(x) && llvm::all_of(x.getUsers(), [&](Operation *user) {
                    return areAlike(op, user) && llvm::equal(op->getOperands().drop_front(),
                                                             user->getOperands().drop_front());
                  });
         });
}

} // namespace faltung::ttnn
