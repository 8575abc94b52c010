// Tensors that depend on no other.
#include "kernel/lowering/Lowering.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ShapeOps.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

Value lowerConstant(Lowering &lowering, stablehlo::ConstantOp op) {
  ScalarBuilder &b = lowering.builder;
  if (TypedAttr splat = getSplatValue(op))
    return lowering.map(op.getType(), [&](ValueRange) { return b.constant(splat); });
  auto type = cast<ShapedType>(toSignless(op.getType()));
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
    return b.constant(DenseResourceElementsAttr::get(type, resource.getRawHandle()));
  return b.constant(cast<DenseElementsAttr>(op.getValue()).bitcast(type.getElementType()));
}

Value lowerIota(Lowering &lowering, stablehlo::IotaOp op) {
  ScalarBuilder &b = lowering.builder;
  uint64_t axis = op.getIotaDimension();
  // Converting from 32 bits is far cheaper than from 64.
  Type counter = b.getIntegerType(llvm::isInt<32>(shapeOf(op)[axis]) ? 32 : 64);
  return lowering.map(op.getType(), [&](ValueRange indices) {
    Value position = b.make<arith::IndexCastOp>(counter, indices[axis]);
    return convertScalar(b, position, counter, op.getType().getElementType());
  });
}

Value lowerDimensionSize(Lowering &lowering, stablehlo::GetDimensionSizeOp op) {
  ScalarBuilder &b = lowering.builder;
  auto size = static_cast<int32_t>(shapeOf(op.getOperand())[op.getDimension()]);
  return lowering.map(op.getType(),
                      [&](ValueRange) { return b.constant(b.getI32IntegerAttr(size)); });
}

} // namespace

void addConstantRules(Rules &rules) {
  rules.add(lowerConstant);
  rules.add(lowerIota);
  rules.add(lowerDimensionSize);
}

} // namespace faltung::kernel
