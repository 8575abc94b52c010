#include "stablehlo/building/Formulas.h"

#include "support/Invariant.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

/// Makes the operands of a formula tensors of one shape.
SmallVector<Tensor> align(StringRef name, ArrayRef<Operand> operands) {
  Tensor last;
  Shape shape;
  for (const Operand &operand : operands) {
    if (!operand.tensor)
      continue;
    last = operand.tensor;
    shape = broadcastShapes(last.builder(), name, shape, last.shape());
  }
  invariant(last, "a formula has a tensor among its operands");
  return llvm::map_to_vector(operands, [&](const Operand &operand) {
    return operand.tensor ? expand(operand.tensor, shape)
                          : last.builder().full(operand.number, shape, last.elementType());
  });
}

} // namespace

Shape broadcastShapes(const TensorBuilder &b, StringRef subject, ArrayRef<int64_t> left,
                      ArrayRef<int64_t> right) {
  bool isLeftLonger = left.size() > right.size();
  Shape shape(isLeftLonger ? left : right);
  for (auto [size, other] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(isLeftLonger ? right : left))) {
    if (size == 1)
      size = other;
    else if (other != 1 && other != size)
      b.require(subject, [&](const Constraints &check) -> LogicalResult {
        return check.fail() << "the shapes " << left << " and " << right << " do not broadcast";
      });
  }
  return shape;
}

Tensor expand(Tensor x, ArrayRef<int64_t> shape) {
  if (x.shape() == shape)
    return x;
  requireExpandable("broadcast", x, shape);
  int64_t rank = std::ssize(shape);
  return x.builder().broadcast(x, shape, llvm::to_vector(llvm::seq(rank - x.rank(), rank)));
}

void requireFloats(StringRef subject, Tensor x) {
  if (!isa<FloatType>(x.elementType()))
    x.builder().fail(subject + ": takes floats, but got " + describe(x.getType()));
}

void requireExpandable(StringRef subject, Tensor x, ArrayRef<int64_t> shape) {
  auto fits = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
  if (x.rank() > std::ssize(shape) ||
      !std::ranges::equal(x.shape(), shape.take_back(x.rank()), fits))
    x.builder().require(subject, [&](const Constraints &check) -> LogicalResult {
      return check.fail() << x.getType() << " does not broadcast to " << shape;
    });
}

Type widened(Type element) {
  bool isNarrow = isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32;
  return isNarrow ? Float32Type::get(element.getContext()) : element;
}

Tensor elementwise(StringRef name, ArrayRef<Operand> operands) {
  SmallVector<Tensor> aligned = align(name, operands);
  return aligned.front().builder().elementwise(name, llvm::to_vector_of<Value>(aligned));
}

Tensor compare(Operand x, ComparisonDirection direction, Operand y, ComparisonType type) {
  SmallVector<Tensor> aligned = align("compare", {x, y});
  return aligned.front().builder().compare(aligned[0], direction, aligned[1], type);
}

} // namespace faltung::stablehlo
