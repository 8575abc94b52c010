#include "conv/Pooling.h"

#include "stablehlo/ops/BinaryOps.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {

StringRef nameOf(Combiner combiner) {
  return combiner == Combiner::Sum ? "add" : combiner == Combiner::Max ? "maximum" : "minimum";
}

Operation *soleStepOf(Region &body) {
  Block &block = body.front();
  Operation *returned = block.getTerminator();
  if (block.getNumArguments() != 2 || !llvm::hasNItems(block, 2) ||
      returned->getOperand(0).getDefiningOp() != &block.front() ||
      !std::ranges::is_permutation(SmallVector<Value>(block.front().getOperands()),
                                   SmallVector<Value>(block.getArguments())))
    return nullptr;
  return &block.front();
}

std::optional<Combiner> combinerOf(Region &body) {
  Operation *step = soleStepOf(body);
  if (isa_and_nonnull<MaxOp>(step))
    return Combiner::Max;
  if (isa_and_nonnull<MinOp>(step))
    return Combiner::Min;
  if (isa_and_nonnull<AddOp>(step))
    return Combiner::Sum;
  return std::nullopt;
}

std::optional<Pooling> Pooling::of(ReduceWindowOp op) {
  std::optional<Combiner> combiner = combinerOf(op.getBody());
  Value input = op.getInputs().front(), init = op.getInitValues().front();
  if (!combiner || !isa<IntegerType, FloatType, ComplexType>(getElementTypeOrSelf(input)))
    return std::nullopt;
  if (combiner == Combiner::Sum) {
    DenseElementsAttr start = splatOf(init);
    if (!start || !(llvm::all_of(start.getRawData(), [](char byte) { return byte == 0; }) ||
                    matchPattern(start, m_AnyZeroFloat())))
      return std::nullopt;
  }
  return Pooling{*combiner, input, init, op.getWindow()};
}

Value Pooling::emit(TensorBuilder &b) const {
  return b.reduceWindow(input, init, nameOf(combiner), window);
}

} // namespace faltung::conv
