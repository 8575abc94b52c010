// The builder's ops that move data.
#include "stablehlo/TensorBuilder.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

/// Checks that `x` has the `count` axes that start at `first`.
void requireAxes(const TensorBuilder &b, StringRef op, Value x, int64_t first, int64_t count = 1) {
  if (first < 0 || count < 0 || count > std::ssize(shapeOf(x)) - first)
    b.fail(op + ": " + describe(x.getType()) + " has no " +
           (count == 1 ? "dimension " : Twine(count) + " dimensions from ") + Twine(first));
}

/// A list with `entry` for `axis` of `x`, and `other` for its other axes.
Shape along(Value x, int64_t axis, int64_t entry, int64_t other) {
  Shape list(shapeOf(x).size(), other);
  list[axis] = entry;
  return list;
}

} // namespace

Tensor TensorBuilder::transpose(Value x, Ints permutation) {
  return create({.name = "stablehlo.transpose",
                 .operands = {x},
                 .attributes = {{"permutation", builder.getDenseI64ArrayAttr(permutation)}}});
}

Tensor TensorBuilder::moveAxis(Value x, int64_t from, int64_t to, int64_t count) {
  requireAxes(*this, "transpose", x, from, count);
  requireAxes(*this, "transpose", x, to, count);
  auto permutation = llvm::to_vector(llvm::seq<int64_t>(std::ssize(shapeOf(x))));
  auto moved = llvm::seq(from, from + count);
  permutation.erase(permutation.begin() + from, permutation.begin() + from + count);
  permutation.insert(permutation.begin() + to, moved.begin(), moved.end());
  return transpose(x, permutation);
}

Tensor TensorBuilder::reshape(Value x, Ints shape) {
  return create({.name = "stablehlo.reshape",
                 .operands = {x},
                 .type = tensorType(shape, getElementTypeOrSelf(x))});
}

Tensor TensorBuilder::reshapeAxes(Value x, int64_t first, int64_t count, Ints sizes) {
  requireAxes(*this, "reshape", x, first, count);
  Shape shape(shapeOf(x).take_front(first));
  llvm::append_range(shape, sizes);
  llvm::append_range(shape, shapeOf(x).drop_front(first + count));
  return reshape(x, shape);
}

Tensor TensorBuilder::reverse(Value x, Ints axes) {
  return create({.name = "stablehlo.reverse",
                 .operands = {x},
                 .attributes = {{"dimensions", builder.getDenseI64ArrayAttr(axes)}}});
}

Tensor TensorBuilder::broadcast(Value x, Ints shape, Ints axes) {
  return create({.name = "stablehlo.broadcast_in_dim",
                 .operands = {x},
                 .attributes = {{"broadcast_dimensions", builder.getDenseI64ArrayAttr(axes)}},
                 .type = tensorType(shape, getElementTypeOrSelf(x))});
}

Tensor TensorBuilder::sliceBetween(Value x, Ints starts, Ints limits, Ints steps) {
  return create({.name = "stablehlo.slice",
                 .operands = {x},
                 .attributes = {{"start_indices", builder.getDenseI64ArrayAttr(starts)},
                                {"limit_indices", builder.getDenseI64ArrayAttr(limits)},
                                {"strides", builder.getDenseI64ArrayAttr(steps)}}});
}

Tensor TensorBuilder::slice(Value x, Ints starts, Ints sizes, Ints steps) {
  // It does not matter where no elements start, nor how far apart a single one is.
  Shape firsts, limits, strides;
  for (auto [start, size, step] : llvm::zip(starts, sizes, steps)) {
    firsts.push_back(size == 0 ? 0 : start);
    strides.push_back(size > 1 ? step : 1);
    limits.push_back(saturate(firsts.back() + (__int128{size} - 1) * strides.back() + 1));
  }
  return sliceBetween(x, firsts, limits, strides);
}

Tensor TensorBuilder::sliceAxis(Value x, int64_t axis, int64_t start, int64_t size, int64_t step) {
  requireAxes(*this, "slice", x, axis);
  Shape sizes(shapeOf(x));
  sizes[axis] = size;
  return slice(x, along(x, axis, start, 0), sizes, along(x, axis, step, 1));
}

Tensor TensorBuilder::concatenate(ArrayRef<Value> parts, int64_t axis) {
  return create({.name = "stablehlo.concatenate",
                 .operands = Values(parts),
                 .attributes = {{"dimension", builder.getI64IntegerAttr(axis)}}});
}

Tensor TensorBuilder::pad(Value x, Ints low, Ints high, Value fill) {
  return pad(x, low, high, Shape(shapeOf(x).size(), 0),
             fill ? fill : zeros({}, getElementTypeOrSelf(x)));
}

Tensor TensorBuilder::pad(Value x, Ints low, Ints high, Ints interior, Value fill) {
  return create({.name = "stablehlo.pad",
                 .operands = {x, fill},
                 .attributes = {{"edge_padding_low", builder.getDenseI64ArrayAttr(low)},
                                {"edge_padding_high", builder.getDenseI64ArrayAttr(high)},
                                {"interior_padding", builder.getDenseI64ArrayAttr(interior)}}});
}

Tensor TensorBuilder::padAxis(Value x, int64_t axis, int64_t low, int64_t high, Value fill) {
  requireAxes(*this, "pad", x, axis);
  return pad(x, along(x, axis, low, 0), along(x, axis, high, 0), fill);
}

} // namespace faltung::stablehlo
