#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/FilterSummary.h"
#include "targets/cpu/kernels/Generators.h"
#include "targets/cpu/kernels/TransformTile.h"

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
        lanes(std::min(plan.lanes, plan.columns)), tileTaps(layout.collect(&AxisLayout::tileTaps)),
        packed(pack.getPacked()) {}

  void generate() {
    std::array grid = {layout.groups, layout.outputBlocks, layout.inputBlocks, layout.panels};
    SmallVector<Index> task = kernel.splitTask(kernel.constants(grid));
    Index slab = kernel.space.linearize(ArrayRef(task).drop_back(), ArrayRef(grid).drop_back());
    SmallVector<int64_t> counts = {plan.inputBlock, plan.columns / lanes};
    llvm::append_range(counts, layout.collect(&AxisLayout::taps));
    kernel.nest(counts, [&](ArrayRef<Index> point) {
      ArrayRef<Index> taps = point.drop_front(2);
      Index tap = kernel.space.linearize(taps, layout.collect(&AxisLayout::taps));
      Index row =
          task[3] * layout.panelElements + (tap * plan.inputBlock + point[0]) * plan.columns;
      Index column = point[1] * lanes;
      Index input = task[2] * plan.inputBlock + point[0];
      Index output = task[1] * plan.outputBlock + task[3] * plan.columns + column;
      Index start = slab * layout.panels * layout.plainPanelElements + layout.plainOffset;
      StridedView plain = StridedView::dense(kernel, packed, tileTaps, plan.columns)
                              .movedBy(start + row * layout.tileTaps + column);
      packTile(task[0], taps, input, output, plain);
      if (layout.isWinograd() && !plan.transformsFilterLate)
        transformer.apply(&WinogradTransforms::filter, plain,
                          StridedView::dense(kernel, packed, layout.collect(&AxisLayout::points),
                                             layout.panels * layout.panelElements)
                              .movedBy(slab * layout.slabElements + row + column));
    });
    if (layout.isWinograd())
      kernel.keepLoopsRolled([&] { emitFilterSummary(kernel, layout, packed, slab, task[3]); });
  }

private:
  /// One vector of output channels, for all taps of a Winograd tile.
  void packTile(Index group, ArrayRef<Index> taps, Index input, Index output,
                const StridedView &target) {
    Lanes all = kernel.allLanes(lanes);
    auto fill = [&](function_ref<Value(ArrayRef<Index>)> element) {
      kernel.nest(tileTaps, [&](ArrayRef<Index> point) {
        kernel.store(element(point), target.buffer, target.at(point) + all.index, all);
      });
    };
    auto read = [&] {
      Lanes used = kernel.makeLanes(lanes, layout.outputChannels - output);
      fill([&](ArrayRef<Index> point) {
        SmallVector<Index> indices;
        for (auto [direct, transformed] : llvm::zip(taps, point))
          indices.push_back(direct + transformed);
        Index channel = output + used.index;
        indices.append({layout.isDepthwise() ? channel : group, input,
                        layout.isDepthwise() ? kernel.constant(0) : channel});
        Value value = emitRegion(kernel, pack.getFilter(), indices, used).front();
        value = kernel.convertFactor(value, type, pack.getUnsignedFilter());
        return kernel.fillUnused(value, used, kernel.zero(type));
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
  SmallVector<int64_t> tileTaps;
  Value packed;
};

} // namespace

void generatePackFilter(KernelBuilder &kernel, OpenPackOp pack) {
  PackGenerator(kernel, pack).generate();
}

} // namespace faltung::cpu
