#include "targets/ttnn/ir/Expect.h"
#include "targets/ttnn/ir/Functions.h"
#include "targets/ttnn/ir/TtnnOps.h"

using namespace mlir;

namespace faltung::ttnn {

LogicalResult ElementwiseOp::verify() {
  const Function *function = findFunction(getFunction());
  if (!function)
    return emitOpError() << "the library has no function '" << getFunction() << "'";
  if (getScalar() && !function->has(Function::TakesScalar))
    return emitOpError() << getFunction() << " takes no scalar";
  if (getInputs().size() + size_t(getScalar().has_value()) != function->arity)
    return emitOpError() << getFunction() << " takes " << function->arity << " operands";
  Type element = getType().getElementType();
  if (!function->takes(element))
    return emitOpError() << getFunction() << " does not take " << element;
  if (getScalar() && !isExactScalar(getScalar()->convertToDouble(), element))
    return emitOpError("an integer beyond 2^24 must be a tensor, and not a scalar");
  if (getType().getRank() > maxBroadcastRank)
    return emitOpError() << "takes at most " << maxBroadcastRank << " axes";

  Shape shape(getType().getRank(), 1);
  for (Value input : getInputs()) {
    if (shapeOf(input).size() != shape.size())
      return emitOpError("operands and result must have one rank");
    for (auto [size, own] : llvm::zip_equal(shape, shapeOf(input))) {
      if (own != 1 && size != 1 && own != size)
        return emitOpError() << "sizes " << size << " and " << own << " cannot be broadcast";
      size = std::max(size, own);
    }
  }
  return expectResult(*this, shape);
}

LogicalResult ReduceOp::verify() {
  if (!llvm::is_contained({"sum", "max", "min"}, getFunction()))
    return emitOpError() << "the function must be sum, max or min, but is '" << getFunction()
                         << "'";
  if (getType().getElementType().isUnsignedInteger())
    return emitOpError("does not take unsigned integers");
  if (failed(expectAxes(*this, getDim())))
    return failure();
  Shape shape(shapeOf(getInput()));
  for (int64_t axis : getDim())
    shape[axis] = 1;
  return expectResult(*this, shape);
}

LogicalResult SoftmaxOp::verify() {
  if (failed(expectAxes(*this, static_cast<int64_t>(getDim()))))
    return failure();
  return expectResult(*this, shapeOf(getInput()));
}

LogicalResult GuardOp::verify() {
  if (productOf(shapeOf(getHasWrapped())) != 1)
    return emitOpError("the second operand must be one number");
  return expectLike(*this, getInput());
}

LogicalResult LinearOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput()), weight = shapeOf(getWeight());
  if (input.size() < 2 || weight.size() < 2)
    return emitOpError("both operands must have at least rank 2");
  Shape expected(weight.size() == 2 ? ArrayRef<int64_t>() : input.drop_back(2)), result(input);
  expected.append({input.back(), weight.back()});
  result.back() = weight.back();
  if (getBias() && weight.size() != 2)
    return emitOpError("takes no bias with a batch of weights");
  return success(
      succeeded(expectShape(*this, "the weight", getWeight(), expected)) &&
      (!getBias() || succeeded(expectShape(*this, "the bias", getBias(), {1, weight.back()}))) &&
      succeeded(expectShape(*this, "the result", getResult(), result)));
}

} // namespace faltung::ttnn
