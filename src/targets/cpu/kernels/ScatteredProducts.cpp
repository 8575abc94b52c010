// Direct sums for a list of windows that is known only at run time, from the plain filter of a
// Winograd plan.
#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/kernels/InPlaceFilter.h"
#include "targets/cpu/kernels/PlainFilter.h"
#include "targets/cpu/tile/TileOps.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// The part of a panel that all rows use before the next part, so that it stays in the cache.
constexpr int64_t maxPartElements = 32 << 10;

class ScatteredEmitter {
public:
  ScatteredEmitter(const ConvTask &task, const ScatteredSums &list, Value patch)
      : task(task), kernel(task.kernel), layout(task.layout), plan(layout.plan), list(list),
        patch(StridedView::dense(kernel, patch, task.collect(&TaskAxis::patch), layout.pitch)),
        packed(task.conv.getPacked()) {}

  void emit(Index firstChannel, Index channels, Value continues) {
    int64_t parts = divideUp(plan.inputBlock * layout.plainRow, maxPartElements);
    int64_t partChannels =
        roundUp(divideUp(plan.inputBlock, parts), plan.readsFilterInPlace ? plan.lanes : 1);
    Index rowTiles = kernel.name(list.count.ceilDiv(plan.directRows));
    kernel.loop(task.outputs.ceilDiv(plan.columns), [&](Index panel) {
      kernel.loop(channels.ceilDiv(partChannels), [&](Index part) {
        Index first = part * partChannels, count = kernel.minimum(channels - first, partChannels);
        StridedView filter = viewPart(task.outputBlock * layout.panels + panel,
                                      firstChannel + first, count, partChannels);
        Value holdsSums = kernel.compare(arith::CmpIPredicate::ne, part, 0);
        if (continues)
          holdsSums = kernel.create<arith::OrIOp>(holdsSums, continues);
        kernel.loop(rowTiles, [&](Index rowTile) {
          Index offset = rowTile * plan.directRows * plan.outputBlock + panel * plan.columns;
          Value sums =
              kernel.tileAt(list.sums, offset, plan.directRows, plan.columns, plan.outputBlock);
          Type type = VectorType::get({plan.directRows, plan.columns}, kernel.builder.getF32Type());
          Values start = kernel.branch(
              holdsSums, [&] { return Values{kernel.create<tile::LoadOp>(sums)}; },
              [&] { return Values{kernel.zero(type)}; });
          kernel.create<tile::StoreOp>(
              addProducts(createRows(rowTile), filter, first, count, start.front()), sums);
        });
      });
    });
  }

private:
  StridedView viewPart(Index panel, Index first, Index channels, int64_t mostChannels) const {
    if (!plan.readsFilterInPlace)
      return viewPlainFilter(kernel, layout, packed, list.filter, panel, first);
    return InPlaceFilter(kernel, layout, task.conv.getFilter())
        .fetch(list.filter, panel * plan.columns, plan.columns, first, channels, mostChannels);
  }

  /// Rows past the end of the list repeat its last window.
  Value createRows(Index rowTile) {
    Lanes one = kernel.allLanes(1);
    Values offsets;
    for (int64_t row = 0; row < plan.directRows; ++row) {
      Index number = kernel.minimum(rowTile * plan.directRows + row, list.count - 1);
      Value window = kernel.load(list.windows, number, one);
      offsets.push_back(
          kernel.valueOf(kernel.bindNumber(window, task.room.patchPositions) * layout.pitch));
    }
    return kernel.create<tile::CreateRowsOp>(patch.buffer, offsets, 1, 1, /*decompose=*/true);
  }

  /// Goes through the filter in the order in which it lies.
  Value addProducts(Value rows, const StridedView &filter, Index firstChannel, Index channels,
                    Value start) {
    SmallVector<Index> counts = {channels};
    for (const AxisLayout &along : layout.axes)
      counts.push_back(kernel.constant(along.window));

    auto step = [&](ArrayRef<Index> point, ValueRange carried) -> Values {
      Index channel = firstChannel + point.front();
      SmallVector<Index> inPatch;
      for (auto [axis, tap] : llvm::zip(task.axes, point.drop_front()))
        inPatch.push_back(kernel.multiply(tap, axis.gridPerTap));
      Index distance = patch.at(inPatch) + channel;
      Value weights = kernel.create<tile::LoadOp>(kernel.tileAt(
          filter.buffer, filter.at(point.drop_front()) + point.front() * layout.plainRow, 1,
          plan.columns));
      Value inputs = kernel.create<tile::LoadOp>(kernel.advance(rows, distance));
      return {kernel.create<tile::MacOp>(start.getType(), inputs, weights, carried.front())};
    };
    return kernel.fold(counts, start, step).front();
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ConvPlan &plan;
  const ScatteredSums &list;
  StridedView patch;
  Value packed;
};

} // namespace

void emitScatteredProducts(const ConvTask &task, const ScatteredSums &list, Value patch,
                           Index firstChannel, Index channels, Value continues) {
  ScatteredEmitter(task, list, patch).emit(firstChannel, channels, continues);
}

} // namespace faltung::cpu
