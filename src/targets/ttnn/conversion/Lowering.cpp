#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {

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
