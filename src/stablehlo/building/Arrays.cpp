#include "stablehlo/building/Arrays.h"

#include <cmath>

using namespace mlir;

namespace faltung::stablehlo {

Shape otherAxes(Value x, ArrayRef<int64_t> axes, ArrayRef<int64_t> more) {
  Shape others = axesBetween(0, std::ssize(shapeOf(x)));
  llvm::erase_if(others, [&](int64_t axis) {
    return llvm::is_contained(axes, axis) || llvm::is_contained(more, axis);
  });
  return others;
}

int64_t countAlong(Tensor x, ArrayRef<int64_t> axes) {
  return productOf(llvm::map_to_vector(axes, [&](int64_t axis) { return x.size(axis); }));
}

Tensor spreadOver(Tensor reduced, Tensor like, ArrayRef<int64_t> axes) {
  like.builder().require("spread_over", [&](const Constraints &check) {
    return check.axes("", "axes", axes, like.rank());
  });
  return spread(reduced, like, otherAxes(like, axes));
}

Number highestOf(Type element) {
  if (!isa<IntegerType>(element))
    return std::numeric_limits<Number>::infinity();
  int bits = static_cast<int>(bitWidthOf(element));
  return std::ldexp(Number{1}, kindOf(element) == ElementKind::Signed ? bits - 1 : bits) - 1;
}

Number lowestOf(Type element) {
  bool hasNoSign = kindOf(element) & (ElementKind::Unsigned | ElementKind::Boolean);
  return hasNoSign ? 0 : -highestOf(element) - 1;
}

Number identityOf(const TensorBuilder &b, StringRef combiner, Type element) {
  if (combiner == "add")
    return 0;
  if (combiner == "multiply")
    return 1;
  if (combiner == "maximum")
    return lowestOf(element);
  if (combiner == "minimum")
    return highestOf(element);
  b.fail("the combiner is '" + combiner + "', but must be add, multiply, maximum or minimum");
}

Tensor reduce(Tensor x, StringRef combiner, ArrayRef<int64_t> axes) {
  TensorBuilder &b = x.builder();
  Number identity = identityOf(b, combiner, x.elementType());
  return axes.empty() ? x : b.reduce(x, b.full(identity, {}, x.elementType()), combiner, axes);
}

Tensor widenForMean(Tensor x) {
  auto integer = dyn_cast<IntegerType>(x.elementType());
  return integer ? convert(x, IntegerType::get(x.getContext(), 64, integer.getSignedness()))
                 : widen(x);
}

Tensor mean(Tensor x, ArrayRef<int64_t> axes) {
  Tensor total = sum(widenForMean(x), axes);
  return convert(total / countAlong(x, axes), x.elementType());
}

Tensor take(Tensor x, int64_t axis, Tensor indices) {
  TensorBuilder &b = x.builder();
  Tensor gathered = b.gather(x, b.reshapeAxes(indices, indices.rank(), 0, {1}), {axis});
  return b.moveAxis(gathered, 0, axis, indices.rank());
}

Tensor take(Tensor x, int64_t axis, ArrayRef<int64_t> positions, ArrayRef<int64_t> shape) {
  TensorBuilder &b = x.builder();
  Type index = b.builder.getIntegerType(llvm::isInt<32>(x.size(axis)) ? 32 : 64);
  return take(x, axis, b.table(positions, shape, index));
}

Tensor matmul(Tensor left, Tensor right, bool isRightTransposed) {
  TensorBuilder &b = left.builder();
  Shape batchAxes;
  // A single matrix or vector needs no copy for each matrix of the other operand.
  if (left.rank() > 1 && right.rank() > 2) {
    Shape batch =
        broadcastShapes(b, "matmul", left.shape().drop_back(2), right.shape().drop_back(2));
    for (Tensor *operand : {&left, &right}) {
      Shape shape = batch;
      llvm::append_range(shape, operand->shape().take_back(2));
      *operand = expand(*operand, shape);
    }
    batchAxes = axesBetween(0, std::ssize(batch));
  }
  int64_t leftAxis = left.rank() - 1;
  int64_t rightAxis = std::max<int64_t>(right.rank() - (isRightTransposed ? 1 : 2), 0);
  return b.dotGeneral(left, right, {leftAxis, rightAxis, batchAxes, batchAxes},
                      widened(left.elementType()));
}

} // namespace faltung::stablehlo
