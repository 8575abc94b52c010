#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {

Type storedType(Type element) {
  MLIRContext *context = element.getContext();
  if (element.isBF16() || element.isInteger(1))
    return BFloat16Type::get(context);
  if (element.isF16() || element.isF32() || element.isF64())
    return Float32Type::get(context);
  if (element.isInteger(32) || element.isInteger(64))
    return IntegerType::get(
        context, 32, element.isUnsignedInteger() ? IntegerType::Unsigned : IntegerType::Signless);
  return {};
}

std::optional<double> scalarOf(Value tensor) {
  DenseElementsAttr value = stablehlo::splatOf(tensor);
  if (!value || !storedTypeOf(tensor))
    return std::nullopt;
  Type element = value.getElementType();
  if (isa<FloatType>(element))
    return value.getSplatValue<APFloat>().convertToDouble();
  return value.getSplatValue<APInt>().roundToDouble(!element.isUnsignedInteger() &&
                                                    !element.isInteger(1));
}

void Converter::define(Value original, Value compact) {
  // The whole tensor is made too, and erased later if every user takes the compact one.
  forms[original] = {broadcast(compact, shapeOf(original)), compact};
}

} // namespace faltung::ttnn
