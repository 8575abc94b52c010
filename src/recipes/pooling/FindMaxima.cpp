#include "recipes/pooling/FindMaxima.h"

#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

/// The index of every tap of every result, with an axis for each of both, in the narrowest type.
Tensor indicesOfTaps(const Arguments &check, Tensor x, ArrayRef<WindowTable> tables) {
  Shape shape;
  std::vector<int64_t> indices{0};
  for (const WindowTable &table : tables) {
    shape.append({table.resultCount, table.tapCount});
    check.requireRoomFor(shape);
    int64_t length = x.size(table.axis);
    for (int64_t outer : std::exchange(indices, {}))
      for (int64_t position : table.positions)
        indices.push_back(saturate(__int128{outer} * length + position));
  }
  bool isNarrow = *llvm::max_element(indices) < std::numeric_limits<int32_t>::max();
  TensorBuilder &b = x.builder();
  return b.table(indices, shape, b.builder.getIntegerType(isNarrow ? 32 : 64));
}

} // namespace

Tensor WindowTable::read(Tensor x) const {
  return take(x, axis, positions, {resultCount, tapCount});
}

Maxima findMaxima(const Arguments &check, Tensor x, ArrayRef<WindowTable> tables) {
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
  Tensor indices = spread(indicesOfTaps(check, x, tables), taps, tableAxes);
  // The least rank wins. NaNs rank below all indices, and in the opposite order.
  Tensor isNan = notEqual(taps, taps);
  Tensor isBest = isNan | equal(taps, spreadOver(maxima, taps, tapAxes));
  Tensor ranks = select(isBest, indices, highestOf(indices.elementType()));
  Tensor best = reduce(select(isNan, -ranks, ranks), "minimum", tapAxes);
  return {maxima, convert(abs(best), b.builder.getI64Type())};
}

} // namespace faltung::recipes
