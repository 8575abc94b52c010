// The poolings of Pool.h whose windows follow from the result's shape.
#include "recipes/Arguments.h"
#include "recipes/pooling/FindMaxima.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

struct AdaptedAxis {
  int64_t axis, length, size;

  int64_t startOf(int64_t result) const { return int64_t(__int128{result} * length / size); }
  int64_t countOf(int64_t result) const {
    return int64_t((__int128{result + 1} * length + size - 1) / size) - startOf(result);
  }
};

/// A window that is shorter than others repeats its last position.
WindowTable tabulate(const Arguments &check, const AdaptedAxis &axis) {
  if (axis.length == 0)
    check.fail("dimension " + Twine(axis.axis) + " has no elements");
  check.requireRoomFor({axis.size});
  WindowTable table{axis.axis, axis.size, 0, {}};
  for (int64_t result : llvm::seq(axis.size))
    table.tapCount = std::max(table.tapCount, axis.countOf(result));
  check.requireRoomFor({axis.size, table.tapCount});
  for (int64_t result : llvm::seq(axis.size))
    for (int64_t tap : llvm::seq(table.tapCount))
      table.positions.push_back(axis.startOf(result) + std::min(tap, axis.countOf(result) - 1));
  return table;
}

Tensor averageAlong(const Arguments &check, Tensor x, const AdaptedAxis &axis) {
  TensorBuilder &b = x.builder();
  WindowTable table = tabulate(check, axis);
  std::vector<int64_t> counts, isCounted;
  for (int64_t result : llvm::seq(axis.size)) {
    counts.push_back(axis.countOf(result));
    for (int64_t tap : llvm::seq(table.tapCount))
      isCounted.push_back(tap < counts.back());
  }
  Tensor taps = table.read(x);
  Tensor mask = b.table(isCounted, {axis.size, table.tapCount}, b.builder.getI1Type());
  Tensor sums =
      sum(select(spread(mask, taps, {axis.axis, axis.axis + 1}), taps, 0), {axis.axis + 1});
  return sums / spread(b.table(counts, {axis.size}, x.elementType()), sums, {axis.axis});
}

} // namespace

Maxima adaptiveMaxPool(Tensor x, ArrayRef<int64_t> sizes, ArrayRef<int64_t> axes) {
  Arguments check("adaptive_max_pool", x);
  check.refuseElements(ElementKind::Complex);
  Shape places = check.axes(axes, sizes.size());
  Shape shape = check.resultShape(places, sizes);
  TensorBuilder &b = x.builder();
  if (llvm::is_contained(shape, 0))
    return {b.full(0, shape, x.elementType()), b.full(0, shape, b.builder.getI64Type())};
  SmallVector<WindowTable> tables;
  for (int64_t axis : places)
    tables.push_back(tabulate(check, {axis, x.size(axis), shape[axis]}));
  return findMaxima(x, tables);
}

Tensor adaptiveAveragePool(Tensor x, ArrayRef<int64_t> sizes, ArrayRef<int64_t> axes) {
  Arguments check("adaptive_average_pool", x);
  check.refuseElements(ElementKind::Boolean);
  Shape places = check.axes(axes, sizes.size());
  Shape shape = check.resultShape(places, sizes);
  Type element = x.elementType();
  if (llvm::is_contained(shape, 0))
    return x.builder().full(0, shape, element);
  if (productOf(sizes) == 1)
    return convert(x.builder().reshape(mean(widen(x), places), shape), element);

  Shape windows(llvm::map_range(places, [&](int64_t axis) { return x.size(axis) / shape[axis]; }));
  auto isEven = [&](int64_t axis) { return x.size(axis) > 0 && x.size(axis) % shape[axis] == 0; };
  if (llvm::all_of(places, isEven))
    return averagePool(x, {.sizes = windows, .axes = places, .strides = windows});
  x = widenForMean(x);
  for (int64_t axis : places)
    x = averageAlong(check, x, {axis, x.size(axis), shape[axis]});
  return convert(x, element);
}

} // namespace faltung::recipes
