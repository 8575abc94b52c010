#include "graph/patterns/Norms.h"
#include "targets/ttnn/preparation/Rules.h"

using namespace mlir;
using namespace faltung::graph::patterns;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

/// Does `call` with `axis` last. Between convolutions, the transposes around it will cancel.
Tensor withAxisLast(Tensor x, int64_t axis, function_ref<Tensor(Tensor)> call) {
  TensorBuilder &b = x.builder();
  Tensor y = call(b.moveAxis(x, axis, x.rank() - 1));
  return y ? b.moveAxis(y, x.rank() - 1, axis) : y;
}

/// The shape that `x` had before any reshapes and conversions. Only in that can the transposes
/// around a call meet the model's own.
ArrayRef<int64_t> earliestShapeOf(Value x) {
  while (Value earlier = operandOf<ConvertOp>(x))
    x = earlier;
  return shapeOf(x);
}

/// For statistics over the last elements of each of `sets`.
Tensor callTrailingNorm(Tensor x, int64_t sets, const Standardized &norm) {
  // The first axis that has elements of one set: that of the channels, in a group norm.
  Shape boundaries = graph::rank::boundariesOf(x.shape());
  int64_t axis = llvm::upper_bound(boundaries, sets) - boundaries.begin() - 1;
  int64_t inner = productOf(x.shape()) / sets, images = boundaries[axis];
  if (inner <= x.shape().back())
    return callLayerNorm(x.builder().reshape(x, {sets, inner}), norm.epsilon, norm.isCentred);
  if (!norm.isCentred || sets % images != 0 || x.size(axis) % (sets / images) != 0 ||
      (sets == images && axis > 1))
    return {};
  return withAxisLast(x, axis, [&](Tensor last) {
    return callGroupNorm(last, images, sets / images, norm.epsilon);
  });
}

Tensor callNorm(Tensor x, const Standardized &norm) {
  Runs runs = norm.runs;
  if (runs.isMarked.front()) {
    runs.sizes.insert(runs.sizes.begin(), 1);
    runs.isMarked.insert(runs.isMarked.begin(), false);
  }
  ArrayRef<int64_t> sizes = runs.sizes;
  if (sizes.size() == 2)
    return callTrailingNorm(x, sizes[0], norm);
  // Images, pixels, groups and their channels.
  if (sizes.size() == 4 && norm.isCentred)
    return callGroupNorm(x.builder().reshape(x, {sizes[0], sizes[1], sizes[2] * sizes[3]}),
                         sizes[0], sizes[2], norm.epsilon);
  if (x.rank() < 3 || norm.runs != runsOf(x.shape(), 1))
    return {};
  return withAxisLast(
      x, 1, [&](Tensor last) { return callLayerNorm(last, norm.epsilon, norm.isCentred); });
}

} // namespace

Results recognizeNorm(TensorBuilder &b, Operation *op) {
  if (!isa<MulOp, DivOp>(op))
    return {};
  Tensor y(b, op->getResult(0));
  std::optional<Standardized> norm = Standardized::of(y);
  if (!norm || !(y.elementType().isF32() || y.elementType().isBF16()))
    return {};
  Tensor result = callNorm(b.reshape(norm->x, earliestShapeOf(norm->x)), *norm);
  if (!result)
    return {};
  result = b.reshape(result, y.shape());
  return {norm->scale ? result * b.reshape(norm->scale, y.shape()) : result};
}

} // namespace faltung::ttnn
