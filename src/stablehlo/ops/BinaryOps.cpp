#include "stablehlo/ops/BinaryOps.h"

#include "stablehlo/ops/ElementwiseRules.h"
#include "stablehlo/ops/Syntax.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

/// The result's type alone, if the parts' types follow from it.
ParseResult parseComplexTypes(OpAsmParser &parser, Type &lhs, Type &rhs, Type &result) {
  if (parser.parseType(result))
    return failure();
  if (!isTensorOf(result, ElementKind::Complex))
    return splitSignature(parser, result, {&lhs, &rhs}, result);
  auto tensor = cast<RankedTensorType>(result);
  lhs = rhs = tensor.clone(cast<ComplexType>(tensor.getElementType()).getElementType());
  return success();
}

void printComplexTypes(OpAsmPrinter &printer, Operation *op, RankedTensorType lhs, Type rhs,
                       RankedTensorType result) {
  if (lhs == rhs && lhs == result.clone(lhs.getElementType()))
    printer << result;
  else
    printer.printFunctionalType(op);
}

/// The predicate's type and the result's, if the other operands have the result's.
ParseResult parseSelectTypes(OpAsmParser &parser, Type &pred, Type &onTrue, Type &onFalse,
                             Type &result) {
  if (parser.parseType(pred))
    return failure();
  if (isa<FunctionType>(pred))
    return splitSignature(parser, pred, {&pred, &onTrue, &onFalse}, result);
  if (parser.parseComma() || parser.parseType(result))
    return failure();
  onTrue = onFalse = result;
  return success();
}

void printSelectTypes(OpAsmPrinter &printer, Operation *op, Type pred, Type onTrue, Type onFalse,
                      Type result) {
  if (onTrue == result && onFalse == result)
    printer << pred << ", " << result;
  else
    printer.printFunctionalType(op);
}

LogicalResult checkScalarOrShape(const Constraints &check, StringRef constraint, StringRef name,
                                 Value value, RankedTensorType type) {
  if (tensorTypeOf(value).getRank() == 0 || haveCompatibleShapes(value.getType(), type))
    return success();
  return check.fail(constraint) << name << " must be a scalar or have the shape " << type.getShape()
                                << ", but is " << value.getType();
}

unsigned kindsComparedAs(ComparisonType type) {
  switch (type) {
  case ComparisonType::NOTYPE:
    return ElementKind::Any;
  case ComparisonType::FLOAT:
    return ElementKind::Float | ElementKind::Complex | ElementKind::Quantized;
  case ComparisonType::TOTALORDER:
    return ElementKind::Float | ElementKind::Quantized;
  case ComparisonType::SIGNED:
    return ElementKind::Signed;
  case ComparisonType::UNSIGNED:
    return ElementKind::Unsigned | ElementKind::Boolean;
  }
  return 0;
}

} // namespace

Inferred CompareOp::inferTypes(const Constraints &check, Adaptor op) {
  ComparisonType type = op.getCompareType().value_or(ComparisonType::NOTYPE);
  if (!isTensorOf(op.getLhs().getType(), kindsComparedAs(type)))
    return check.fail("C3") << "compare_type " << stringifyComparisonType(type)
                            << " does not apply to " << op.getLhs().getType();
  return inferPredicate(check);
}

Inferred SelectOp::inferTypes(const Constraints &check, Adaptor op) {
  FailureOr<RankedTensorType> type = commonType(check, "C2", check.operands.drop_front());
  if (failed(type) || failed(checkScalarOrShape(check, "C1", "pred", op.getPred(), *type)))
    return failure();
  return *type;
}

Inferred ClampOp::inferTypes(const Constraints &check, Adaptor op) {
  RankedTensorType type = tensorTypeOf(op.getOperand());
  if (failed(checkScalarOrShape(check, "C1", "min", op.getMin(), type)) ||
      failed(checkScalarOrShape(check, "C2", "max", op.getMax(), type)) ||
      failed(check.sameElements("C3", op.getMin().getType(), type)) ||
      failed(check.sameElements("C3", op.getMax().getType(), type)))
    return failure();
  return type;
}

void StablehloDialect::addBinaryOps() {
  addOperations<
#define GET_OP_LIST
#include "stablehlo/ops/BinaryOps.cpp.inc"
      >();
}

} // namespace faltung::stablehlo

#define GET_OP_CLASSES
#include "stablehlo/ops/BinaryOps.cpp.inc"
