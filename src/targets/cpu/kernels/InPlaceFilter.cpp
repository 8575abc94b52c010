#include "targets/cpu/kernels/InPlaceFilter.h"

#include "targets/cpu/kernels/ChannelStrip.h"
#include "targets/cpu/kernels/EmitRegion.h"

using namespace mlir;

namespace faltung::cpu {

InPlaceFilter::InPlaceFilter(KernelBuilder &kernel, const ConvLayout &layout, Region &region)
    : kernel(kernel), layout(layout), region(region),
      window(productOf(layout.collect(&AxisLayout::window))) {}

std::pair<Value, Index> InPlaceFilter::locate(Index group, Index output, Index input) const {
  SmallVector<Index> indices(layout.axes.size(), kernel.constant(0));
  indices.append({group, input, output});
  return emitAddress(kernel, region, indices);
}

StridedView InPlaceFilter::fetch(Index group, Index output, int64_t columns, Index input,
                                 Index channels, int64_t mostChannels) const {
  int64_t lanes = layout.plan.lanes;
  Lanes all = kernel.allLanes(lanes);
  Type type = kernel.builder.getF32Type();
  Value plain = kernel.allocate(type, mostChannels * window * columns);
  auto copySquare = [&](ArrayRef<Index> at) {
    Index column = at[0] * lanes, first = at[1] * lanes;
    SmallVector<Value> rows;
    for (int64_t row = 0; row < lanes; ++row) {
      auto [tensor, start] = locate(group, output + column + row, input);
      rows.push_back(kernel.convertFactor(kernel.load(tensor, start + first + all.index, all), type,
                                          /*isUnsigned=*/false));
    }
    transposeSquare(kernel, rows);
    for (int64_t row = 0; row < lanes; ++row)
      kernel.store(rows[row], plain, (first + row) * columns + column + all.index, all);
  };
  kernel.keepLoopsRolled([&] {
    kernel.nest({kernel.constant(columns / lanes), channels.floorDiv(lanes) * window}, copySquare);
  });
  return StridedView::dense(kernel, plain, layout.collect(&AxisLayout::window), columns);
}

SmallVector<PrefetchSpan> InPlaceFilter::spanPart(Index group, Index output, Index input,
                                                  Index point, Index rowTiles,
                                                  int64_t fewRowTiles) const {
  // Each point takes the weights of some output channels, or a piece of one's.
  int64_t columns = layout.plan.columns, perPoint = divideUp(columns, layout.points);
  int64_t pieces = std::max<int64_t>(layout.points / columns, 1);
  int64_t length = divideUp(layout.plan.inputBlock * window, pieces);
  Index stride = kernel.seal(kernel.divide(kernel.constant(length), rowTiles));
  SmallVector<PrefetchSpan> spans;
  for (int64_t next = 0; next < perPoint; ++next) {
    Index column = kernel.minimum(point.floorDiv(pieces) * perPoint + next, columns - 1);
    auto [tensor, start] = locate(group, output + column, input);
    spans.push_back({tensor, kernel.seal(start + point % pieces * length), stride,
                     divideUp(length, fewRowTiles)});
  }
  return spans;
}

} // namespace faltung::cpu
