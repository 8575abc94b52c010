// Comparisons and choices, for all types.
#include "onnx/export/Converter.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

Edge *compare(Converter &c, ComparisonDirection direction, Edge *x, Edge *y) {
  using enum ComparisonDirection;
  if (direction == NE)
    return x == y && isa<FloatType>(x->element) ? c.apply("IsNaN", {x})
                                                : c.apply("Not", {c.apply("Equal", {x, y})});
  return c.apply(direction == EQ   ? "Equal"
                 : direction == LT ? "Less"
                 : direction == LE ? "LessOrEqual"
                 : direction == GT ? "Greater"
                                   : "GreaterOrEqual",
                 {x, y});
}

/// In total order, this decides between floats that are equal or NaN.
Edge *tieBreakerOf(Converter &c, Edge *x) {
  Type index = c.b.builder.getI32Type();
  return c.apply("Sub", {c.cast(c.apply("IsNaN", {x}), index), c.cast(isNegative(c, x), index)});
}

Edge *writeCompare(Converter &c, CompareOp op) {
  ComparisonDirection direction = op.getComparisonDirection();
  // PyTorch's way to a sign bit.
  if (Value x = operandOf<BitcastConvertOp>(op.getLhs());
      x && direction == ComparisonDirection::LT && isScalar(op.getRhs(), 0) &&
      isa<FloatType>(elementOf(x)) && kindOf(elementOf(op.getLhs())) == ElementKind::Signed &&
      bitWidthOf(elementOf(x)) == bitWidthOf(elementOf(op.getLhs())))
    return isNegative(c, c.widen(c.any(x)));

  Edges in = c.operands(op->getOperands());
  if (in[0]->element.isUnsignedInteger(64))
    for (Edge *&x : in)
      x = c.apply("Add", {c.widen(x), std::numeric_limits<int64_t>::min()});
  Edge *x = c.widen(in[0]), *y = in[0] == in[1] ? x : c.widen(in[1]);
  if (op.getCompareType() != ComparisonType::TOTALORDER)
    return compare(c, direction, x, y);
  Edge *differ = c.apply("Or", {c.apply("Less", {x, y}), c.apply("Greater", {x, y})});
  Edge *byTie = compare(c, direction, tieBreakerOf(c, x), tieBreakerOf(c, y));
  return c.apply("Or", {c.apply("And", {differ, compare(c, direction, x, y)}),
                        c.apply("And", {c.apply("Not", {differ}), byTie})});
}

} // namespace

Edge *isNegative(Builder &c, Edge *x) {
  return c.apply("Or", {c.apply("Less", {x, 0}), c.apply("Less", {c.apply("Div", {1, x}), 0})});
}

Edge *writeSelection(Converter &c, Operation *op) {
  if (auto comparison = dyn_cast<CompareOp>(op))
    return writeCompare(c, comparison);
  if (isa<SelectOp>(op)) {
    Edges in = c.operands(op->getOperands());
    return c.cast(c.apply("Where", {in[0], c.widen(in[1]), c.widen(in[2])}), in[1]->element);
  }
  if (auto clamp = dyn_cast<ClampOp>(op)) {
    auto whole = [&](Value x) {
      return shapeOf(x).empty() ? c.b.broadcast(x, shapeOf(clamp), {}) : x;
    };
    Value raised = c.b.elementwise("maximum", {clamp.getOperand(), whole(clamp.getMin())});
    return c[c.b.elementwise("minimum", {raised, whole(clamp.getMax())})];
  }
  return nullptr;
}

} // namespace faltung::onnx::writing
