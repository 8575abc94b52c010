#include "targets/cpu/codegen/PinLoads.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace faltung::cpu {

void pinLoads(Function &function) {
  constexpr int64_t manyAccumulators = 8;
  auto isVector = [](const Instruction &value) { return value.getType()->isVectorTy(); };
  for (BasicBlock &block : function) {
    if (!is_contained(successors(&block), &block) ||
        count_if(block.phis(), isVector) < manyAccumulators)
      continue;
    for (Instruction &instruction : block)
      if (auto *load = dyn_cast<LoadInst>(&instruction); load && isVector(*load))
        load->setVolatile(true);
  }
}

} // namespace faltung::cpu
