#include "conv/Pooling.h"
#include "stablehlo/ops/BinaryOps.h"
#include "stablehlo/ops/ShapeOps.h"
#include "stablehlo/ops/UnaryOps.h"
#include "targets/ttnn/conversion/Lowering.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

template <typename Op>
Value operandOf(Value x) {
  auto op = x ? x.getDefiningOp<Op>() : Op();
  return op ? op->getOperand(0) : Value();
}

/// The other operand of a commutative `Op` that defines `x` and has the constant `value` as one.
template <typename Op>
Value operandBeside(Value x, double value) {
  if (auto op = x ? x.getDefiningOp<Op>() : Op())
    for (unsigned i : {0, 1})
      if (scalarOf(op->getOperand(i)) == value)
        return op->getOperand(1 - i);
  return {};
}

/// The argument of a logistic function, which may be written 1 / (1 + exp(-x)).
Value sigmoidArgument(Value y) {
  auto quotient = y.getDefiningOp<stablehlo::DivOp>();
  if (!quotient || scalarOf(quotient.getLhs()) != 1)
    return operandOf<stablehlo::LogisticOp>(y);
  return operandOf<stablehlo::NegOp>(
      operandOf<stablehlo::ExpOp>(operandBeside<stablehlo::AddOp>(quotient.getRhs(), 1)));
}

/// The axis of `source` along which `spread` holds its sum or maximum everywhere.
std::optional<int64_t> axisOfSpread(Value spread, Value source, conv::Combiner combiner) {
  auto broadcast = spread.getDefiningOp<stablehlo::BroadcastInDimOp>();
  if (!broadcast)
    return std::nullopt;
  double identity = combiner == conv::Combiner::Sum ? 0 : -INFINITY;
  Value x = broadcast.getOperand();
  if (Value flat = operandOf<stablehlo::ReshapeOp>(x))
    x = flat;
  if (Value guarded = operandBeside<stablehlo::MaxOp>(x, -INFINITY))
    x = guarded;
  auto reduce = x.getDefiningOp<stablehlo::ReduceOp>();
  if (!reduce || conv::combinerOf(reduce.getBody()) != combiner ||
      reduce.getInputs().front() != source || reduce.getDimensions().size() != 1 ||
      scalarOf(reduce.getInitValues().front()) != identity)
    return std::nullopt;

  // The broadcast must put every other axis back where it was.
  int64_t axis = reduce.getDimensions().front();
  Shape wanted, placed;
  for (auto [other, size] : llvm::enumerate(shapeOf(source)))
    if (int64_t(other) != axis && size != 1)
      wanted.push_back(int64_t(other));
  for (auto [place, size] :
       llvm::zip_equal(broadcast.getBroadcastDimensions(), shapeOf(broadcast.getOperand())))
    if (size != 1)
      placed.push_back(place);
  return wanted == placed ? std::optional(axis) : std::nullopt;
}

Value emitSoftmax(Converter &c, stablehlo::DivOp op) {
  Value logits = operandOf<stablehlo::ExpOp>(op.getLhs());
  std::optional<int64_t> axis =
      logits ? axisOfSpread(op.getRhs(), op.getLhs(), conv::Combiner::Sum) : std::nullopt;
  if (!axis)
    return {};
  // The library subtracts the maximum itself.
  if (auto shifted = logits.getDefiningOp<stablehlo::SubtractOp>();
      shifted && axisOfSpread(shifted.getRhs(), shifted.getLhs(), conv::Combiner::Max) == axis)
    logits = shifted.getLhs();

  ArrayRef<int64_t> shape = shapeOf(op);
  int64_t outer = productOf(shape.take_front(*axis)),
          inner = productOf(shape.drop_front(*axis + 1));
  Shape merged =
      inner == 1 ? Shape{1, 1, outer, shape[*axis]} : Shape{1, outer, shape[*axis], inner};
  return c.reshape(c.create<SoftmaxOp>(merged, storedTypeOf(op), c.reshape(c[logits], merged),
                                       inner == 1 ? 3 : 2),
                   shape);
}

} // namespace

Value emitActivation(Converter &c, Operation *op) {
  if (auto quotient = dyn_cast<stablehlo::DivOp>(op))
    return emitSoftmax(c, quotient);
  if (isa<stablehlo::MulOp>(op))
    for (unsigned i : {0, 1})
      if (sigmoidArgument(op->getOperand(1 - i)) == op->getOperand(i))
        return c.apply("silu", c.compact(op->getOperand(i)));
  return {};
}

} // namespace faltung::ttnn
