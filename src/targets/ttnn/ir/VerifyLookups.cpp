#include "targets/ttnn/ir/Expect.h"
#include "targets/ttnn/ir/Rows.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung::ttnn {

/// Checks that `x` is the input but for the length of its rows, which becomes `length`.
static LogicalResult expectRowsOf(Operation *op, StringRef role, Value x, int64_t length) {
  Shape shape(shapeOf(op->getOperand(0)));
  if (shape.size() != 4)
    return op->emitOpError("the input must have rank 4");
  shape.back() = length;
  return expectShape(op, role, x, shape);
}

LogicalResult EmbeddingOp::verify() {
  ArrayRef<int64_t> indices = shapeOf(getInput()), table = shapeOf(getWeight());
  if (indices.size() != 2 || table.size() != 2)
    return emitOpError("the indices and the table must have rank 2");
  return expectShape(*this, "the result", getResult(), {indices[0], indices[1], table[1]});
}

LogicalResult TakeAlongOp::verify() {
  if (getElementTypeOrSelf(getInput()) != getType().getElementType())
    return emitOpError("the input and the result must have one element type");
  return success(succeeded(expectRowsOf(*this, "the index", getIndex(), rowLengthOf(*this))) &&
                 succeeded(expectRowsOf(*this, "the result", *this, rowLengthOf(*this))));
}

LogicalResult PutAlongOp::verify() {
  if (getReduce() && getReduce() != "add" && getReduce() != "multiply")
    return emitOpError("reduce must be add or multiply");
  if (getElementTypeOrSelf(getSrc()) != getType().getElementType())
    return emitOpError("the updates and the result must have one element type");
  return success(succeeded(expectRowsOf(*this, "the index", getIndex(), rowLengthOf(getSrc()))) &&
                 succeeded(expectRowsOf(*this, "the updates", getSrc(), rowLengthOf(getSrc()))) &&
                 succeeded(expectLike(*this, getInput())));
}

LogicalResult ArgmaxOp::verify() { return expectRowsOf(*this, "the result", *this, 1); }

LogicalResult ArgsortOp::verify() {
  return expectRowsOf(*this, "the result", *this, rowLengthOf(getInput()));
}

} // namespace faltung::ttnn
