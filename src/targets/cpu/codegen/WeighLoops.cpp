#include "targets/cpu/codegen/WeighLoops.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

namespace faltung::cpu {

void weighLoops(llvm::Function &function) {
  constexpr unsigned unknownTrips = 4;
  constexpr unsigned mostTrips = 1024;
  // Spilling an accumulator lengthens a chain of dependent instructions, so it counts for more.
  constexpr unsigned accumulatorBonus = 16;
  if (function.isDeclaration())
    return;
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  llvm::TargetLibraryInfoImpl knownFunctions(function.getParent()->getTargetTriple());
  llvm::TargetLibraryInfo library(knownFunctions);
  llvm::AssumptionCache assumptions(function);
  llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);

  for (llvm::Loop *loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock *exiting = loop->getExitingBlock();
    llvm::Instruction *branch = exiting ? exiting->getTerminator() : nullptr;
    if (!branch || branch->getNumSuccessors() != 2)
      continue;
    unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    trips = trips == 0 ? unknownTrips : std::clamp(trips, 2U, mostTrips);
    auto isVector = [](llvm::PHINode &carried) { return carried.getType()->isVectorTy(); };
    if (loop->isInnermost() && llvm::any_of(loop->getHeader()->phis(), isVector))
      trips *= accumulatorBonus;
    bool staysFirst = loop->contains(branch->getSuccessor(0));
    branch->setMetadata(
        llvm::LLVMContext::MD_prof,
        llvm::MDBuilder(function.getContext())
            .createBranchWeights(staysFirst ? trips - 1 : 1, staysFirst ? 1 : trips - 1));
  }
}

} // namespace faltung::cpu
