#include "targets/cpu/kernels/SumTerms.h"

using namespace mlir;

namespace faltung::cpu {

SumTerms::SumTerms(KernelBuilder &kernel, const ConvLayout &layout, Index sum)
    : count(kernel.constant(1)), first(sum), step(count), kernel(kernel), layout(layout) {
  if (layout.sums == layout.points)
    return;
  SmallVector<int64_t, 4> points = layout.collect(&AxisLayout::points);
  auto findCorner = [&](Index number) {
    SmallVector<Index> corner = kernel.space.delinearize(number, layout.collect(&AxisLayout::sums));
    for (auto [point, along] : llvm::zip_equal(corner, layout.axes))
      point = point * along.terms;
    return corner;
  };
  SmallVector<Index> corner = findCorner(sum), counts;
  first = kernel.name(kernel.space.linearize(corner, points));
  step = kernel.name(kernel.space.linearize(findCorner((sum + 1) % layout.sums), points) +
                     (sum + 1).floorDiv(layout.sums) * layout.points - first);
  for (auto [point, along] : llvm::zip_equal(corner, layout.axes)) {
    counts.push_back(kernel.minimum(along.points - point, along.terms));
    count = kernel.multiply(count, counts.back());
  }
  Type i64 = kernel.builder.getI64Type();
  distances = kernel.allocate(i64, productOf(layout.collect(&AxisLayout::terms)));
  kernel.keepLoopsRolled([&] {
    kernel.nest(counts, [&](ArrayRef<Index> place) {
      Value distance = kernel.valueOf(kernel.space.linearize(place, points));
      kernel.store(kernel.create<arith::IndexCastOp>(i64, distance), distances,
                   kernel.linearize(place, counts), kernel.allLanes(1));
    });
  });
}

Index SumTerms::distanceOf(Index term) const {
  if (!distances)
    return kernel.constant(0);
  return kernel.bindNumber(kernel.load(distances, term, kernel.allLanes(1)), layout.points);
}

} // namespace faltung::cpu
