#include "graph/stream/Rows.h"

#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

Tensor countFrom(Tensor start, int64_t count) {
  return start.builder().iota({count}, start.elementType(), 0) + start;
}

SmallVector<Value> cornerAt(Tensor x, int64_t dimension, Tensor start) {
  SmallVector<Value> corner(x.rank(), position(x.builder(), 0));
  corner[dimension] = start;
  return corner;
}

Tensor sliceRows(Tensor x, int64_t dimension, Tensor start, int64_t count) {
  return x.builder().dynamicSlice(x, cornerAt(x, dimension, start),
                                  Axis{dimension}.resized(x, count));
}

/// Where as many rows start that do lie within a tensor, and have all of these that do.
Tensor clampedStart(const MovingRows &rows, int64_t length) {
  return min(max(rows.start(), 0), std::max<int64_t>(length - rows.first.size(), 0));
}

} // namespace

Tensor MovingRows::start() const {
  Tensor moved = slab == 1 ? step : step * slab;
  return first.begin == 0 ? moved : moved + first.begin;
}

Tensor MovingRows::positions() const { return countFrom(start(), first.size()); }

bool MovingRows::stayWithin(int64_t length) const {
  return steps > 0 && first.begin >= 0 && first.end + (steps - 1) * slab <= length;
}

Tensor position(TensorBuilder &b, int64_t value) {
  return b.full(value, {}, b.builder.getI64Type());
}

Tensor gatherRows(Tensor x, int64_t dimension, Tensor positions) {
  TensorBuilder &b = x.builder();
  auto numbers = GatherDimensionNumbersAttr::get(b.builder.getContext(), otherAxes(x, dimension),
                                                 {dimension}, {}, {}, {dimension}, 1);
  return b.create({.name = "stablehlo.gather",
                   .operands = {x, b.reshape(positions, {positions.size(0), 1})},
                   .attributes = {{"dimension_numbers", numbers},
                                  {"slice_sizes", b.builder.getDenseI64ArrayAttr(
                                                      Axis{dimension}.resized(x, 1))}}});
}

Tensor selectRows(Tensor which, int64_t dimension, Tensor ifTrue, Tensor ifFalse) {
  return select(spread(which, ifTrue, dimension), ifTrue, ifFalse);
}

Tensor updateRows(Tensor x, int64_t dimension, Tensor start, Tensor update) {
  return x.builder().dynamicUpdateSlice(x, update, cornerAt(x, dimension, start));
}

Tensor readRows(Tensor x, int64_t dimension, const MovingRows &rows) {
  int64_t length = x.size(dimension), count = rows.first.size();
  if (rows.stayWithin(length))
    return sliceRows(x, dimension, rows.start(), count);
  if (count >= length)
    return gatherRows(x, dimension, rows.positions());
  // Not every back end can gather from a large tensor without copying it.
  Tensor start = clampedStart(rows, length);
  return gatherRows(sliceRows(x, dimension, start, count), dimension,
                    countFrom(rows.start() - start, count));
}

Tensor writeRows(Tensor x, int64_t dimension, const MovingRows &rows, Tensor slab) {
  int64_t length = x.size(dimension), count = std::min(rows.first.size(), length);
  Tensor start = clampedStart(rows, length), inSlab = countFrom(start - rows.start(), count);
  return updateRows(x, dimension, start,
                    selectRows((inSlab >= 0) & (inSlab < rows.first.size()), dimension,
                               gatherRows(slab, dimension, inSlab),
                               sliceRows(x, dimension, start, count)));
}

} // namespace faltung::graph
