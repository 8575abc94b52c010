#include "stablehlo/ops/ConstantOps.h"
#include "targets/ttnn/conversion/Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

Refusal checkConstant(stablehlo::ConstantOp op) {
  auto value = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!value)
    return "its elements are stored outside the module";
  Type element = value.getElementType();
  if (value.isSplat())
    value = value.resizeSplat(value.getType().clone({1}));
  if (element.isInteger(64))
    for (const APInt &number : value.getValues<APInt>())
      if (!(element.isUnsignedInteger() ? number.isIntN(32) : number.isSignedIntN(32)))
        return "it holds " + llvm::toString(number, 10, !element.isUnsignedInteger()) +
               ", which does not fit the 32 bits of TTNN's integers";
  if (element.isF64())
    for (double number : value.getValues<double>())
      if (std::isfinite(number) && std::isinf(float(number)))
        return llvm::formatv("it holds {0:e}, which does not fit TTNN's f32", number);
  return {};
}

Value lowerConstant(Converter &c, stablehlo::ConstantOp op) {
  Type element = storedTypeOf(op);
  if (std::optional<double> scalar = scalarOf(op))
    return c.full(Shape(shapeOf(op).size(), 1), *scalar, element);

  auto value = cast<DenseElementsAttr>(op.getValue());
  if (auto floats = dyn_cast<DenseFPElementsAttr>(value);
      floats && value.getElementType() != element) {
    value = floats.mapValues(element, [](APFloat number) {
      bool losesInfo = false;
      number.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven, &losesInfo);
      return number.bitcastToAPInt();
    });
  } else if (value.getElementType() != element) {
    value = value.mapValues(element, [&](const APInt &number) {
      return element.isBF16() ? APFloat(APFloat::BFloat(), number.getZExtValue()).bitcastToAPInt()
             : value.getElementType().isUnsignedInteger() ? number.zextOrTrunc(32)
                                                          : number.sextOrTrunc(32);
    });
  }
  return c.create<ConstantOp>(shapeOf(op), element, cast<ElementsAttr>(value));
}

Value lowerIota(Converter &c, stablehlo::IotaOp op) {
  Shape compact(shapeOf(op).size(), 1);
  int64_t length = compact[op.getIotaDimension()] = shapeOf(op)[op.getIotaDimension()];
  Value x = c.typecast(c.create<ArangeOp>(length, c.builder.getI32Type()), storedTypeOf(op));
  return wrapAround(c, c.reshape(x, compact), getElementTypeOrSelf(op.getType()));
}

} // namespace

void addConstantLowerings(Lowerings &lowerings) {
  lowerings.add(lowerConstant, checkConstant);
  lowerings.add(lowerIota);
}

} // namespace faltung::ttnn
