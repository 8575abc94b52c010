#include "kernel/lowering/Rules.h"

#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/SlicingOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::kernel {

Type Elements::sourceType() const { return getElementTypeOrSelf(op->getOperand(0)); }

const Rules &getRules() {
  static const Rules table = [] {
    Rules rules;
    for (auto add :
         {addArithmeticRules, addFunctionRules, addConversionRules, addConstantRules, addShapeRules,
          addGatherRules, addScatterRules, addReductionRules, addWindowRules, addSortRules,
          addContractionRules, addRandomRules, addControlFlowRules})
      add(rules);
    return rules;
  }();
  return table;
}

bool isScalarOp(Operation *op) {
  using namespace stablehlo;
  auto hasOneElement = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() && tensor.getNumElements() == 1;
  };
  if (!llvm::all_of(op->getOperandTypes(), hasOneElement) ||
      !llvm::all_of(op->getResultTypes(), hasOneElement))
    return false;
  if (auto constant = dyn_cast<ConstantOp>(op))
    return isa<DenseElementsAttr>(constant.getValue());
  return getRules().scalar.contains(op->getName().getStringRef()) ||
         isa<BroadcastOp, BroadcastInDimOp, ReshapeOp, ReverseOp, SliceOp, TransposeOp>(op);
}

} // namespace faltung::kernel
