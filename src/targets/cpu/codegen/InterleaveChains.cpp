#include "targets/cpu/codegen/InterleaveChains.h"

#include "targets/cpu/machine/CpuDescription.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace faltung::cpu {
namespace {

/// Passes all registers of the value through one empty piece of assembly.
void tie(Instruction *wide, unsigned registers) {
  unsigned lanes = cast<FixedVectorType>(wide->getType())->getNumElements() / registers;
  auto uses = to_vector(make_pointer_range(wide->uses()));
  IRBuilder<> builder(wide->getNextNode());
  SmallVector<Value *> parts;
  std::string outputs, inputs;
  for (unsigned part = 0; part < registers; ++part) {
    parts.push_back(
        builder.CreateShuffleVector(wide, createSequentialMask(part * lanes, lanes, 0)));
    outputs += part == 0 ? "=v" : ",=v";
    inputs += "," + std::to_string(part);
  }
  SmallVector<Type *> types(registers, parts.front()->getType());
  auto *type = FunctionType::get(StructType::get(wide->getContext(), types), types, false);
  CallInst *tied = builder.CreateCall(
      InlineAsm::get(type, "", outputs + inputs, /*hasSideEffects=*/false), parts);
  tied->setDoesNotAccessMemory();
  for (auto [number, part] : enumerate(parts))
    part = builder.CreateExtractValue(tied, number);
  Value *whole = concatenateVectors(builder, parts);
  for (Use *use : uses)
    use->set(whole);
}

} // namespace

void interleaveChains(Function &function, int64_t vectorBytes) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::fmuladd)
      continue;
    uint64_t bytes = call->getType()->getPrimitiveSizeInBits().getFixedValue() / 8;
    for (int64_t registers : chainWidths)
      if (std::cmp_equal(bytes, registers * vectorBytes))
        tie(call, registers);
  }
}

} // namespace faltung::cpu
