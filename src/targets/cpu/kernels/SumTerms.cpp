#include "targets/cpu/kernels/SumTerms.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// Of the table: a term's distance from the first, and its filter point here and in the next sum.
constexpr int64_t columns = 3;

/// `WinogradTransforms::filterPointOf` over all axes.
Index findFilterPoint(KernelBuilder &kernel, const ConvLayout &layout, ArrayRef<Index> sums,
                      ArrayRef<Index> terms) {
  SmallVector<Index> point;
  for (auto [along, sum, term] : llvm::zip_equal(layout.axes, sums, terms)) {
    int64_t own = along.terms - (along.isTransformed() ? along.scheme.outer->sharedTerms : 0);
    Index isShared = kernel.minimum(term.floorDiv(own), 1);
    point.push_back((sum + kernel.multiply(isShared, along.sums - 1 - sum)) * own + term);
  }
  return kernel.space.linearize(point, layout.collect(&AxisLayout::filterPoints));
}

} // namespace

SumTerms::SumTerms(KernelBuilder &kernel, const ConvLayout &layout, Index sum)
    : sum(sum), count(kernel.constant(1)), first(sum), step(count), kernel(kernel), layout(layout) {
  if (layout.sums == layout.points)
    return;
  SmallVector<int64_t, 4> points = layout.collect(&AxisLayout::points);
  SmallVector<int64_t, 4> sums = layout.collect(&AxisLayout::sums);
  SmallVector<Index> here = kernel.space.delinearize(sum, sums);
  SmallVector<Index> next = kernel.space.delinearize((sum + 1) % layout.sums, sums);
  Index wraps = (sum + 1).floorDiv(layout.sums);
  auto findFirst = [&](SmallVector<Index> place) {
    for (auto [point, along] : llvm::zip_equal(place, layout.axes))
      point = point * along.terms;
    return kernel.space.linearize(place, points);
  };
  first = kernel.name(findFirst(here));
  step = kernel.name(findFirst(next) + wraps * layout.points - first);
  SmallVector<Index> counts;
  for (auto [number, along] : llvm::zip_equal(here, layout.axes)) {
    counts.push_back(kernel.minimum(along.points - number * along.terms, along.terms));
    count = kernel.multiply(count, counts.back());
  }
  Type i64 = kernel.builder.getI64Type();
  table = kernel.allocate(i64, columns * productOf(layout.collect(&AxisLayout::terms)));
  kernel.keepLoopsRolled([&] {
    kernel.nest(counts, [&](ArrayRef<Index> terms) {
      std::array<Index, columns> row = {
          kernel.space.linearize(terms, points), findFilterPoint(kernel, layout, here, terms),
          findFilterPoint(kernel, layout, next, terms) + wraps * layout.filterPoints};
      for (auto [column, value] : llvm::enumerate(row))
        kernel.store(kernel.create<arith::IndexCastOp>(i64, kernel.valueOf(value)), table,
                     kernel.linearize(terms, counts) * columns + column, kernel.allLanes(1));
    });
  });
}

TermPoints SumTerms::at(Index term) const {
  if (!table)
    return {first, first, step};
  auto read = [&](int64_t column, int64_t end) {
    return kernel.bindNumber(kernel.load(table, term * columns + column, kernel.allLanes(1)), end);
  };
  Index filterPoint = read(1, layout.filterPoints);
  return {first + read(0, layout.points), filterPoint,
          read(2, 2 * layout.filterPoints) - filterPoint};
}

} // namespace faltung::cpu
