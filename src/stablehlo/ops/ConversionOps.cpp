#include "stablehlo/ops/ConversionOps.h"

#include "stablehlo/ops/Syntax.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;

namespace faltung::stablehlo {

LogicalResult BitcastConvertOp::verify() {
  Constraints check(*this);
  RankedTensorType narrow = getOperand().getType(), wide = getType();
  if (isTensorOf(narrow, ElementKind::Complex) != isTensorOf(wide, ElementKind::Complex))
    return check.fail("C2") << "only one of " << narrow << " and " << wide << " is complex";
  if (bitWidthOf(narrow.getElementType()) > bitWidthOf(wide.getElementType()))
    std::swap(narrow, wide);
  unsigned narrowBits = bitWidthOf(narrow.getElementType());
  unsigned wideBits = bitWidthOf(wide.getElementType());
  Shape pieces(wide.getShape());
  if (narrowBits != wideBits)
    pieces.push_back(wideBits / narrowBits);
  if (wideBits % narrowBits != 0 || !areCompatible(pieces, narrow.getShape()))
    return check.fail("C1") << "the bits of " << getOperand().getType() << " do not make "
                            << getType();
  return success();
}

Inferred ReducePrecisionOp::inferTypes(const Constraints &check, Adaptor op) {
  if (int64_t bits = op.getExponentBitsAttr().getInt(); bits < 1)
    return check.fail("C2") << "exponent_bits must be positive, but is " << bits;
  if (int64_t bits = op.getMantissaBitsAttr().getInt(); bits < 0)
    return check.fail("C3") << "mantissa_bits must not be negative, but is " << bits;
  return op.getOperand().getType();
}

ParseResult ReducePrecisionOp::parse(OpAsmParser &parser, OperationState &state) {
  UnresolvedOperands operands(1);
  StringRef format;
  if (parser.parseOperand(operands.front()) || parser.parseComma() ||
      parser.parseKeyword("format") || parser.parseEqual() || parser.parseKeyword(&format))
    return failure();
  int32_t exponent = 0, mantissa = 0;
  if (!format.consume_front("e") || format.consumeInteger(10, exponent) ||
      !format.consume_front("m") || format.getAsInteger(10, mantissa))
    return parser.emitError(parser.getNameLoc(), "expected a format such as e5m10");
  auto &properties = state.getOrAddProperties<Properties>();
  properties.exponent_bits = parser.getBuilder().getI32IntegerAttr(exponent);
  properties.mantissa_bits = parser.getBuilder().getI32IntegerAttr(mantissa);
  return failure(parseAttributes(parser, state) || parseCompactSignature(parser, operands, state));
}

void ReducePrecisionOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getOperand() << ", format = e" << getExponentBits() << 'm' << getMantissaBits();
  printer.printOptionalAttrDict((*this)->getAttrs(), {"exponent_bits", "mantissa_bits"});
  printCompactSignature(printer, *this);
}

Inferred UniformDequantizeOp::inferTypes(const Constraints &, Adaptor op) {
  RankedTensorType type = tensorTypeOf(op.getOperand());
  return type.clone(cast<quant::QuantizedType>(type.getElementType()).getExpressedType());
}

void StablehloDialect::addConversionOps() {
  addOperations<
#define GET_OP_LIST
#include "stablehlo/ops/ConversionOps.cpp.inc"
      >();
}

} // namespace faltung::stablehlo

#define GET_OP_CLASSES
#include "stablehlo/ops/ConversionOps.cpp.inc"
