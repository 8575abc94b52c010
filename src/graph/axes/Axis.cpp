#include "graph/axes/Axis.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {

int64_t Axis::lengthIn(Value tensor) const { return shapeOf(tensor)[dimension] / runs; }

Shape Axis::resized(Value tensor, int64_t length) const {
  Shape shape(shapeOf(tensor));
  shape[dimension] = runs * length;
  return shape;
}

bool equalApartFrom(ArrayRef<int64_t> left, ArrayRef<int64_t> right, int64_t dimension) {
  return left.size() == right.size() && left.take_front(dimension) == right.take_front(dimension) &&
         left.drop_front(dimension + 1) == right.drop_front(dimension + 1);
}

Value sliceRange(TensorBuilder &b, Value tensor, Axis axis, Range range) {
  if (axis.runs == 1)
    return b.sliceAxis(tensor, axis.dimension, range.begin, range.size());
  Value runs = b.reshapeAxes(tensor, axis.dimension, 1, {axis.runs, axis.lengthIn(tensor)});
  return b.reshape(b.sliceAxis(runs, axis.dimension + 1, range.begin, range.size()),
                   axis.resized(tensor, range.size()));
}

} // namespace faltung::graph
