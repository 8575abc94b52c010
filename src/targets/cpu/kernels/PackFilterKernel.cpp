#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/FilterSummary.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/InPlaceFilter.h"
#include "targets/cpu/kernels/PlainFilter.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

/// A task packs one panel of one block of input channels. What is past the last channel is zero.
class PackGenerator {
public:
  PackGenerator(KernelBuilder &kernel, OpenPackOp pack)
      : kernel(kernel), pack(pack), layout(pack.getGeometry(), pack.getPlan().getPlan()),
        plan(layout.plan), transformer(kernel, layout),
        type(pack.getPacked().getType().getElementType()),
        lanes(std::min(plan.lanes, plan.columns)), together(plan.countChannelsPerProduct()),
        tileTaps(layout.collect(&AxisLayout::tileTaps)), packed(pack.getPacked()) {}

  void generate() {
    std::array grid = {layout.filters, layout.outputBlocks, layout.inputBlocks, layout.panels};
    SmallVector<Index> task = kernel.splitTask(kernel.constants(grid));
    if (!layout.isWinograd()) {
      packPanel(task, kernel.constant(plan.inputBlock));
      if (plan.summarizesPanels())
        emitPanelSummary(kernel, layout, packed, kernel.space.linearize(task, grid));
      return;
    }
    // Nothing reads what is past the last channel of a Winograd filter.
    Index panel = task[1] * layout.panels + task[3];
    kernel.when(kernel.isWithin(panel, layout.allPanels), [&] {
      Index first = task[2] * plan.inputBlock;
      StridedView plain = viewPlainFilter(kernel, layout, packed, task[0], panel, first);
      if (plan.readsFilterInPlace)
        plain = InPlaceFilter(kernel, layout, pack.getFilter())
                    .fetch(task[0], panel * plan.columns, plan.columns, first,
                           kernel.constant(plan.inputBlock), plan.inputBlock);
      else
        packPanel(task, kernel.minimum(layout.inputChannels - first, plan.inputBlock));
      kernel.keepLoopsRolled(
          [&] { emitFilterSummary(kernel, layout, packed, plain, task[0], panel, task[2]); });
    });
  }

private:
  /// `task` has the filter, the two blocks, and the panel in its block.
  void packPanel(ArrayRef<Index> task, Index channels) {
    Index slab = kernel.space.linearize(task.drop_back(),
                                        {layout.filters, layout.outputBlocks, layout.inputBlocks});
    Index panel = task[1] * layout.panels + task[3];
    SmallVector<Index> counts = {channels.floorDiv(together),
                                 kernel.constant(plan.columns / lanes)};
    counts.append(kernel.constants(layout.collect(&AxisLayout::taps)));
    kernel.nest(counts, [&](ArrayRef<Index> point) {
      ArrayRef<Index> taps = point.drop_front(2);
      Index tap = kernel.space.linearize(taps, layout.collect(&AxisLayout::taps));
      Index channel = point[0] * together, column = point[1] * lanes;
      Index row = task[3] * layout.panelElements + (tap * plan.inputBlock + channel) * plan.columns;
      Index input = task[2] * plan.inputBlock + channel;
      StridedView read =
          StridedView::dense(kernel, packed, layout.collect(&AxisLayout::filterPoints),
                             layout.panels * layout.panelElements)
              .movedBy(slab * layout.slabElements + row + column * together);
      Index output = panel * plan.columns + column;
      if (!layout.isWinograd())
        return packTile(task[0], taps, input, output, [&](ArrayRef<Index>) { return read.offset; });
      StridedView plain =
          viewPlainFilter(kernel, layout, packed, task[0], panel, input).movedBy(column);
      packTile(task[0], taps, input, output, [&](ArrayRef<Index> tap) { return plain.at(tap); });
      if (!plan.transformsFilterLate)
        transformer.applyToFilter(plain, taps, read, plan.lanes);
    });
  }

  /// One vector of output channels, for the taps of one run along each axis. `placeOf` is given
  /// their place in the window.
  void packTile(Index filter, ArrayRef<Index> runs, Index input, Index output,
                function_ref<Index(ArrayRef<Index>)> placeOf) {
    // The group, and the first tap along each axis.
    SmallVector<int64_t> filters = {layout.groups};
    filters.append(layout.collect(&AxisLayout::filters));
    SmallVector<Index> place = kernel.space.delinearize(filter, filters);
    Lanes all = kernel.allLanes(lanes * together);
    auto fill = [&](function_ref<Value(ArrayRef<Index>)> element) {
      kernel.nest(tileTaps, [&](ArrayRef<Index> point) {
        SmallVector<Index> taps;
        Value exists;
        for (auto [along, run, inRun] : llvm::zip_equal(layout.axes, runs, point)) {
          Index tap = run * along.tileTaps + inRun;
          exists = kernel.isWithin(tap, along.window, exists);
          taps.push_back(kernel.assume(tap, along.window));
        }
        kernel.when(exists,
                    [&] { kernel.store(element(taps), packed, placeOf(taps) + all.index, all); });
      });
    };
    auto read = [&] {
      Lanes used = kernel.makeLanes(lanes, layout.outputChannels - output);
      auto readChannel = [&](ArrayRef<Index> taps, Index inputChannel) {
        SmallVector<Index> indices;
        for (auto [along, tap, first] : llvm::zip(layout.axes, taps, llvm::drop_begin(place)))
          indices.push_back(tap * along.filters + first);
        Index channel = output + used.index;
        indices.append({layout.isDepthwise() ? channel : place.front(), inputChannel,
                        layout.isDepthwise() ? kernel.constant(0) : channel});
        Value value = emitRegion(kernel, pack.getFilter(), indices, used).front();
        value = kernel.convertFactor(value, type, pack.getUnsignedFilter());
        return kernel.fillUnused(value, used, kernel.zero(type));
      };
      fill([&](ArrayRef<Index> taps) -> Value {
        Value first = readChannel(taps, input);
        if (!plan.pairsChannels)
          return first;
        return kernel.create<vector::InterleaveOp>(first, readChannel(taps, input + 1));
      });
    };
    kernel.when(kernel.isWithin(input, layout.inputChannels,
                                kernel.isWithin(output, layout.outputChannels)),
                read, [&] { fill([&](ArrayRef<Index>) { return kernel.zero(type); }); });
  }

  KernelBuilder &kernel;
  OpenPackOp pack;
  ConvLayout layout;
  const ConvPlan &plan;
  TileTransformer transformer;
  Type type;
  int64_t lanes;
  /// The input channels that share a column.
  int64_t together;
  SmallVector<int64_t> tileTaps;
  Value packed;
};

} // namespace

void generatePackFilter(KernelBuilder &kernel, OpenPackOp pack) {
  PackGenerator(kernel, pack).generate();
}

} // namespace faltung::cpu
