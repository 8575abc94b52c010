#include "recipes/pooling/FindMaxima.h"

#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

/// The index of every tap of every result, with an axis for each of both, in the narrowest type. It
/// is a sum with a term for each axis, since as a constant it would be larger than the operand.
Tensor indicesOfTaps(Tensor x, ArrayRef<WindowTable> tables) {
  Shape shape;
  int64_t highest = 0;
  for (const WindowTable &table : tables) {
    shape.append({table.resultCount, table.tapCount});
    highest =
        saturate(__int128{highest} * x.size(table.axis) + *llvm::max_element(table.positions));
  }
  TensorBuilder &b = x.builder();
  Type index = b.builder.getIntegerType(highest < std::numeric_limits<int32_t>::max() ? 32 : 64);

  Tensor indices;
  int64_t stride = 1, place = std::ssize(shape);
  for (const WindowTable &table : llvm::reverse(tables)) {
    place -= 2;
    auto offsets = llvm::map_to_vector(
        table.positions, [&](int64_t position) { return productOf({position, stride}); });
    Tensor term = b.broadcast(b.table(offsets, {table.resultCount, table.tapCount}, index), shape,
                              {place, place + 1});
    indices = indices ? indices + term : term;
    stride *= x.size(table.axis);
  }
  return indices ? indices : b.zeros({}, index);
}

} // namespace

Tensor WindowTable::read(Tensor x) const {
  return take(x, axis, positions, {resultCount, tapCount});
}

Maxima findMaxima(Tensor x, ArrayRef<WindowTable> tables) {
  TensorBuilder &b = x.builder();
  Tensor taps = x;
  for (const WindowTable &table : llvm::reverse(tables))
    taps = table.read(taps);

  Shape tapAxes, tableAxes;
  for (const WindowTable &table : tables) {
    int64_t resultAxis = table.axis + std::ssize(tapAxes), length = x.size(table.axis);
    tapAxes.push_back(resultAxis + 1);
    tableAxes.append({resultAxis, resultAxis + 1});
    auto isInside = llvm::map_to_vector(
        table.positions, [&](int64_t position) -> int64_t { return position < length; });
    if (llvm::is_contained(isInside, 0)) {
      Tensor mask = b.table(isInside, {table.resultCount, table.tapCount}, b.builder.getI1Type());
      taps =
          select(spread(mask, taps, {resultAxis, resultAxis + 1}), taps, lowestOf(x.elementType()));
    }
  }

  Tensor maxima = reduce(taps, "maximum", tapAxes);
  Tensor indices = spread(indicesOfTaps(x, tables), taps, tableAxes);
  // The least rank wins. NaNs rank below all indices, and in the opposite order.
  Tensor isNan = notEqual(taps, taps);
  Tensor isBest = isNan | equal(taps, spreadOver(maxima, taps, tapAxes));
  Tensor ranks = select(isBest, indices, highestOf(indices.elementType()));
  Tensor best = reduce(select(isNan, -ranks, ranks), "minimum", tapAxes);
  return {maxima, convert(abs(best), b.builder.getI64Type())};
}

} // namespace faltung::recipes
