#include "targets/cpu/codegen/ScalarizeLoneStores.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace faltung::cpu {

void scalarizeLoneStores(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *store = dyn_cast<IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != Intrinsic::masked_store)
      continue;
    APInt lanes = possiblyDemandedEltsInMask(store->getArgOperand(2));
    if (!isa<Constant>(store->getArgOperand(2)) || !lanes.isPowerOf2())
      continue;
    IRBuilder<> builder(store);
    Value *element = builder.CreateExtractElement(store->getArgOperand(0), lanes.logBase2());
    builder.CreateStore(
        element,
        builder.CreateConstGEP1_64(element->getType(), store->getArgOperand(1), lanes.logBase2()));
    store->eraseFromParent();
  }
}

} // namespace faltung::cpu
