#include "targets/ttnn/ir/Expect.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace faltung::ttnn {

static LogicalResult expectMovementRank(Operation *op) {
  auto rank = std::ssize(shapeOf(op->getOperand(0)));
  if (rank <= maxMovementRank)
    return success();
  return op->emitOpError() << "takes at most " << maxMovementRank << " axes, but has " << rank;
}

LogicalResult ConstantOp::verify() {
  if (!isa<DenseElementsAttr>(getValue()) ||
      getValue().getElementType() != getType().getElementType())
    return emitOpError("the value must be dense, with the result's element type");
  return expectResult(*this, getValue().getShapedType().getShape());
}

LogicalResult ArangeOp::verify() { return expectResult(*this, {getType().getNumElements()}); }
LogicalResult FromTorchOp::verify() { return expectResult(*this, shapeOf(getInput())); }
LogicalResult ToTorchOp::verify() { return expectResult(*this, shapeOf(getInput())); }
LogicalResult ToLayoutOp::verify() { return expectResult(*this, shapeOf(getInput())); }
LogicalResult FromDeviceOp::verify() { return expectResult(*this, shapeOf(getInput())); }

LogicalResult TypecastOp::verify() {
  return expectShape(*this, "the result", getResult(), shapeOf(getInput()));
}

LogicalResult ReshapeOp::verify() {
  if (productOf(shapeOf(getInput())) != getType().getNumElements())
    return emitOpError("must keep the number of elements");
  return expectResult(*this, getType().getShape());
}

LogicalResult PermuteOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getInput());
  if (failed(expectList(*this, "dims", getDims(), shape.size(), 0)) ||
      failed(expectAxes(*this, getDims())))
    return failure();
  return expectResult(*this, applyPermutation(shape, getDims()));
}

LogicalResult SliceOp::verify() {
  Shape shape(shapeOf(getInput()));
  if (failed(expectMovementRank(*this)) ||
      failed(expectList(*this, "slice_start", getSliceStart(), shape.size(), 0)) ||
      failed(expectList(*this, "slice_end", getSliceEnd(), shape.size(), 1)) ||
      failed(expectList(*this, "slice_step", getSliceStep(), shape.size(), 1)))
    return failure();
  for (auto [size, start, end, step] :
       llvm::zip_equal(shape, getSliceStart(), getSliceEnd(), getSliceStep())) {
    if (start >= end || end > size)
      return emitOpError() << start << ":" << end << " is no part of an axis of size " << size;
    size = llvm::divideCeilSigned(end - start, step);
  }
  return expectResult(*this, shape);
}

LogicalResult PadOp::verify() {
  Shape shape(shapeOf(getInput()));
  if (failed(expectMovementRank(*this)) ||
      failed(expectList(*this, "low", getLow(), shape.size(), 0)) ||
      failed(expectList(*this, "high", getHigh(), shape.size(), 0)))
    return failure();
  for (auto [size, low, high] : llvm::zip_equal(shape, getLow(), getHigh()))
    size += low + high;
  return expectResult(*this, shape);
}

LogicalResult ConcatOp::verify() {
  auto axis = static_cast<int64_t>(getDim());
  if (getInputs().empty())
    return emitOpError("needs an operand");
  if (failed(expectAxes(*this, axis)))
    return failure();
  Shape shape(shapeOf(getInputs().front()));
  int64_t length = 0;
  for (Value input : getInputs()) {
    if (shapeOf(input).size() == shape.size())
      shape[axis] = shapeOf(input)[axis];
    if (failed(expectShape(*this, "an operand", input, shape)))
      return failure();
    length += shape[axis];
  }
  shape[axis] = length;
  return expectResult(*this, shape);
}

LogicalResult RepeatOp::verify() {
  Shape shape(shapeOf(getInput()));
  if (failed(expectList(*this, "repeat_dims", getRepeatDims(), shape.size(), 1)))
    return failure();
  for (auto [size, times] : llvm::zip_equal(shape, getRepeatDims()))
    size *= times;
  return expectResult(*this, shape);
}

LogicalResult FlipOp::verify() {
  return failed(expectAxes(*this, getDims())) ? failure()
                                              : expectResult(*this, shapeOf(getInput()));
}

} // namespace faltung::ttnn
