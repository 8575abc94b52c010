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

LogicalResult FullOp::verify() {
  auto integer = dyn_cast<IntegerType>(getType().getElementType());
  double value = getFillValue().convertToDouble();
  auto [least, most] = integer && integer.isUnsigned()
                           ? std::pair(0.0, double(UINT32_MAX))
                           : std::pair(double(INT32_MIN), double(INT32_MAX));
  if (integer && !(value >= least && value <= most))
    return emitOpError() << "the fill does not fit " << integer;
  return success();
}

LogicalResult BitcastOp::verify() {
  Type from = getElementTypeOrSelf(getInput()), to = getType().getElementType();
  if (from.isBF16() || to.isBF16() || from.isUnsignedInteger() == to.isUnsignedInteger())
    return emitOpError("goes only between ui32 and i32 or f32");
  return expectShape(*this, "the result", getResult(), shapeOf(getInput()));
}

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
  if (!isExactFill(getValue().convertToDouble(), getType().getElementType()))
    return emitOpError("fills integers only with 0 to 2^24");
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

LogicalResult UpsampleOp::verify() {
  Shape shape(shapeOf(getInput()));
  if (shape.size() != 4)
    return emitOpError("the input must be [N, H, W, C]");
  if (failed(expectList(*this, "scale_factor", getScaleFactor(), 2, 1)))
    return failure();
  shape[1] *= getScaleFactor()[0];
  shape[2] *= getScaleFactor()[1];
  return expectResult(*this, shape);
}

LogicalResult FlipOp::verify() {
  return failed(expectAxes(*this, getDims())) ? failure()
                                              : expectResult(*this, shapeOf(getInput()));
}

} // namespace faltung::ttnn
