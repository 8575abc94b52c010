#include "targets/ttnn/ir/Expect.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung::ttnn {

/// `count` indices may be given as one.
static LogicalResult expectIndex(Operation *op, int64_t count) {
  Value index = op->getOperands().back();
  if (!isIndex(index))
    return op->emitOpError("the last operand must follow from counters and constants");
  if (int64_t given = productOf(shapeOf(index)); given != 1 && given != count)
    return op->emitOpError() << "needs " << count << " indices, but has " << given;
  return success();
}

/// Checks that all tensors are alike but for their lengths along `dim`.
template <typename Op>
static LogicalResult expectRows(Op op) {
  auto dim = static_cast<int64_t>(op.getDim());
  if (failed(expectAxes(op, dim)))
    return failure();
  if (op.getType().getRank() != maxMovementRank)
    return op.emitOpError() << "takes " << maxMovementRank << " axes";
  for (Value x : op->getOperands().drop_back()) {
    Shape shape(shapeOf(op));
    if (shapeOf(x).size() == shape.size())
      shape[dim] = shapeOf(x)[dim];
    if (failed(expectShape(op, "an operand", x, shape)))
      return failure();
    if (getElementTypeOrSelf(x) != op.getType().getElementType())
      return op.emitOpError("operands and result must have one element type");
  }
  return success();
}

static LogicalResult expectPart(Operation *op, Value part, Value whole) {
  if (productOf(shapeOf(part)) < productOf(shapeOf(whole)))
    return expectIndex(op, 1);
  return op->emitOpError() << "[" << shapeOf(part) << "] is no part of [" << shapeOf(whole) << "]";
}

LogicalResult FromIndexOp::verify() {
  return failed(expectShape(*this, "the result", *this, {getType().getNumElements()}))
             ? failure()
             : expectIndex(*this, getType().getNumElements());
}

LogicalResult ToIndexOp::verify() {
  if (productOf(shapeOf(getInput())) != 1 || getType().getEncoding())
    return emitOpError("takes one number, and gives it without a storage");
  return expectShape(*this, "the result", *this, {});
}

LogicalResult SliceRowsOp::verify() {
  return failed(expectRows(*this)) ? failure() : expectPart(*this, getResult(), getInput());
}

LogicalResult UpdateRowsOp::verify() {
  return success(succeeded(expectRows(*this)) &&
                 succeeded(expectShape(*this, "the result", *this, shapeOf(getInput()))) &&
                 succeeded(expectPart(*this, getUpdate(), getInput())));
}

LogicalResult GatherRowsOp::verify() {
  return failed(expectRows(*this)) ? failure() : expectIndex(*this, shapeOf(*this)[getDim()]);
}

LogicalResult SelectRowsOp::verify() {
  if (getFill().has_value() == static_cast<bool>(getOther()))
    return emitOpError("takes either a second tensor or a fill");
  for (Value x : getOperands().drop_back())
    if (failed(expectShape(*this, "an operand", x, shapeOf(*this))))
      return failure();
  return failed(expectRows(*this)) ? failure() : expectIndex(*this, shapeOf(*this)[getDim()]);
}

} // namespace faltung::ttnn
