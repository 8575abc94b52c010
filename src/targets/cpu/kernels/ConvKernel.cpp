// One task of a convolution, for every algorithm but the sliding one. The steps in brackets are
// Winograd's.
//
//   for each phase of a dilated input
//     for each block of input channels
//       evaluate the input region into the patch, [measure it, transform its tiles]
//       for each [point and] panel of the filter: add products to the sums
//     [take the sums that Winograd cannot answer for directly, see WinogradGuard.h]
//     [transform the sums back and mend them], apply the output region and write
//
// A direct plan may skip the patch and read the input in place, or skip the sums and write from
// registers.
#include "targets/cpu/kernels/ConvTask.h"
#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/FilterSummary.h"
#include "targets/cpu/kernels/WinogradGuard.h"
#include "targets/cpu/planning/ConvOperands.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

class ConvGenerator {
public:
  explicit ConvGenerator(const ConvTask &task)
      : task(task), kernel(task.kernel), layout(task.layout), plan(layout.plan),
        transformer(kernel, layout), packed(kernel.bufferOf(task.conv.getPacked())),
        points(layout.collect(&AxisLayout::points)) {
    Type type = task.conv.getSumType();
    if (!plan.readsInPlace)
      grid = kernel.allocate(type, layout.points * layout.gridPlane);
    if (!plan.writesFromRegisters)
      sums = kernel.allocate(type, layout.points * layout.sumPlane);
    patch = grid;
    if (layout.isWinograd()) {
      // The guard measures a vector's worth of positions at a time.
      patch = kernel.allocate(type, roundUp(layout.patchPositions, plan.lanes) * layout.pitch);
      tileSums = kernel.allocate(type, layout.tileOutputs * plan.outputBlock);
    }
    if (plan.transformsFilterLate)
      transformedPanel = kernel.allocate(type, layout.points * layout.filterPlane);
  }

  void generate() {
    if (layout.isWinograd())
      return generateWinograd();
    kernel.nest(layout.collect(&AxisLayout::phases), [&](ArrayRef<Index> phases) {
      kernel.loop(layout.inputBlocks, [&](Index block) {
        Index phase = kernel.space.linearize(phases, layout.collect(&AxisLayout::phases));
        kernel.when(isZero(phase, arith::CmpIPredicate::eq), [&] { fillPatch(block); });
        addProducts(block, phases);
      });
      if (!plan.writesFromRegisters)
        writeBlock(phases);
    });
  }

private:
  void generateWinograd() {
    WinogradGuard guard(task, patch);
    Value usesWinograd;
    kernel.keepLoopsRolled([&] {
      usesWinograd = emitFilterCheck(kernel, layout, packed, slabOf(kernel.constant(0)));
    });
    // The direct sums need each block's patch again, unless there is only one.
    auto forEachPatch = [&](function_ref<void(Index, Value)> body) {
      kernel.loop(layout.inputBlocks, [&](Index block) {
        if (layout.inputBlocks > 1)
          fillPatch(block);
        body(block, isZero(block, arith::CmpIPredicate::ne));
      });
    };
    if (layout.inputBlocks == 1)
      fillPatch(kernel.constant(0));
    kernel.when(usesWinograd, [&] {
      forEachPatch([&](Index block, Value continues) {
        kernel.keepLoopsRolled([&] { guard.measurePatch(countChannels(block), continues); });
        transformPatch(countChannels(block));
        addProducts(block, SmallVector<Index>(layout.axes.size(), kernel.constant(0)));
      });
    });
    kernel.keepLoopsRolled([&] {
      Index count = guard.listDirectSums(usesWinograd);
      kernel.when(isZero(count, arith::CmpIPredicate::ne), [&] {
        forEachPatch([&](Index block, Value continues) {
          guard.addDirectProducts(count, slabOf(block), countChannels(block), continues);
        });
      });
    });
    writeTiles(guard, usesWinograd);
  }

  Value isZero(Index index, arith::CmpIPredicate predicate) {
    if (kernel.space.simplify(index) == 0)
      return nullptr;
    return kernel.compare(predicate, index, 0);
  }

  StridedView viewGrid() const {
    return StridedView::dense(grid, kernel.constant(0), layout.collect(&AxisLayout::grid),
                              layout.pitch);
  }

  /// The task's part of the input, as if it were the patch.
  StridedView viewInput(Index block) const {
    PlainInput input = *findPlainInput(task.conv);
    Index offset = task.group * input.groupStride + block * plan.inputBlock +
                   emitFirstAddress(kernel, input.read);
    for (auto [axis, step, stride] : llvm::zip(layout.axes, task.firstSteps, input.axisStrides))
      offset = offset + (step * axis.inputPerStep + axis.firstInput) * stride;
    return {kernel.bufferOf(input.read.getTensor()), offset, input.axisStrides};
  }

  Index countChannels(Index block) const {
    return task.countInBlock(layout.inputChannels, plan.inputBlock, block);
  }

  /// The number of the filter's slab for a block of input channels.
  Index slabOf(Index block) const {
    return (task.group * layout.outputBlocks + task.outputBlock) * layout.inputBlocks + block;
  }

  void fillPatch(Index block) {
    if (layout.isDepthwise())
      emitPatch(task, patch, task.firstOutput, task.outputs);
    else if (!plan.readsInPlace)
      emitPatch(task, patch, block * plan.inputBlock, countChannels(block));
  }

  void addProducts(Index block, ArrayRef<Index> phases) {
    Index channels = countChannels(block);
    StridedView source = plan.readsInPlace ? viewInput(block) : viewGrid();
    Products products{.filter = transformedPanel ? transformedPanel : packed,
                      .sums = sums,
                      .channels = channels,
                      .phases = phases,
                      .continues = isZero(block, arith::CmpIPredicate::ne)};
    auto multiply = [&](Index point, Index panel, Span nextFilter) {
      products.grid = source.movedBy(point * layout.gridPlane +
                                     panel * (layout.isDepthwise() ? plan.columns : 0));
      products.panel = panel;
      products.sumsOffset = point * layout.sumPlane + panel * layout.panelSums;
      products.upcoming.clear();
      if (plan.streamsFilter)
        products.upcoming.push_back(nextFilter);
      if (plan.streamsScratch) {
        // Each panel fetches its share of the next point's planes.
        for (auto [buffer, plane] : {std::pair(grid, layout.gridPlane), {sums, layout.sumPlane}}) {
          int64_t share = divideUp(plane, layout.panels);
          if (!plan.transformsFilterLate)
            products.upcoming.push_back({buffer, (point + 1) * plane + panel * share, share});
          else if (buffer == grid)
            products.upcoming.push_back({buffer, (point + 1) * plane, plane});
          else
            products.upcoming.push_back({buffer, products.sumsOffset + plane, layout.panelSums});
        }
      }
      emitProducts(task, products);
    };
    Index slab = slabOf(block) * layout.slabElements;
    Index panels = plan.algorithm == Algorithm::InnerProduct
                       ? kernel.constant(1)
                       : kernel.name(task.outputs.ceilDiv(plan.columns));

    if (!plan.transformsFilterLate) {
      kernel.nest({kernel.constant(layout.points), panels}, [&](ArrayRef<Index> at) {
        products.filterOffset = slab + (at[0] * layout.panels + at[1]) * layout.panelElements;
        multiply(at[0], at[1],
                 {packed, products.filterOffset + layout.panelElements, layout.panelElements});
      });
      return;
    }
    int64_t plainPanel = layout.plainPanelElements;
    kernel.loop(panels, [&](Index panel) {
      transformPanel(slab + panel * plainPanel, channels);
      kernel.loop(layout.points, [&](Index point) {
        products.filterOffset = point * layout.filterPlane;
        int64_t share = divideUp(plainPanel, layout.points);
        multiply(point, panel, {packed, slab + (panel + 1) * plainPanel + point * share, share});
      });
    });
  }

  void transformPatch(Index channels) {
    SmallVector<int64_t> extents = layout.collect(&AxisLayout::grid);
    Index zero = kernel.constant(0);
    StridedView from =
        StridedView::dense(patch, zero, layout.collect(&AxisLayout::patch), layout.pitch);
    StridedView to = StridedView::dense(grid, zero, points, layout.gridPlane);
    to.prefetchDistance = plan.streamsScratch ? 2 * plan.lanes : 0;
    kernel.nest(extents, [&](ArrayRef<Index> place) {
      SmallVector<Index> corner;
      for (auto [step, axis] : llvm::zip(place, layout.axes))
        corner.push_back(step * axis.tile);
      Index row = kernel.space.linearize(place, extents) * layout.pitch;
      kernel.loop(channels.ceilDiv(plan.lanes), [&](Index vector) {
        transformer.apply(&WinogradTransforms::input,
                          from.movedBy(from.at(corner) + vector * plan.lanes),
                          to.movedBy(row + vector * plan.lanes));
      });
    });
  }

  void transformPanel(Index offset, Index channels) {
    SmallVector<int64_t> tileTaps = layout.collect(&AxisLayout::tileTaps);
    Index vectors = kernel.constant(plan.columns / plan.lanes);
    kernel.nest({kernel.constant(layout.taps), channels, vectors}, [&](ArrayRef<Index> at) {
      Index row = (at[0] * plan.inputBlock + at[1]) * plan.columns;
      Index column = at[2] * plan.lanes;
      transformer.apply(
          &WinogradTransforms::filter,
          StridedView::dense(packed, offset + row * layout.tileTaps + column, tileTaps,
                             plan.columns),
          StridedView::dense(transformedPanel, row + column, points, layout.filterPlane));
    });
  }

  void writeBlock(ArrayRef<Index> phases) {
    SmallVector<Index> first;
    for (auto [axis, step, phase] : llvm::zip(layout.axes, task.firstSteps, phases))
      first.push_back(step * axis.phases + phase);
    emitResults(task, StridedView::dense(sums, kernel.constant(0), plan.block, plan.outputBlock),
                first, plan.block);
  }

  void writeTiles(WinogradGuard &guard, Value usesWinograd) {
    Index zero = kernel.constant(0);
    StridedView from = StridedView::dense(sums, zero, points, layout.sumPlane);
    from.prefetchDistance = plan.streamsScratch ? layout.sumPitch : 0;
    StridedView to = StridedView::dense(tileSums, zero, plan.tile, plan.outputBlock);
    kernel.nest(task.countSteps(), [&](ArrayRef<Index> place) {
      Index row = kernel.space.linearize(place, plan.block) * layout.sumPitch;
      kernel.when(usesWinograd, [&] {
        kernel.loop(task.outputs.ceilDiv(plan.lanes), [&](Index vector) {
          Index channel = vector * plan.lanes;
          Index inPlane =
              channel.floorDiv(plan.columns) * layout.panelSums + channel % plan.columns;
          transformer.apply(&WinogradTransforms::output, from.movedBy(kernel.name(row + inPlane)),
                            to.movedBy(channel));
        });
      });
      kernel.keepLoopsRolled([&] { guard.mendTile(place, to); });
      emitResults(task, to, task.findFirstResults(place), plan.tile);
    });
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ConvPlan &plan;
  TileTransformer transformer;
  Value packed;
  SmallVector<int64_t> points;
  /// Scratch memory. Without Winograd, the patch is the grid.
  Value patch;
  Value grid;
  Value sums;
  Value tileSums;
  Value transformedPanel;
};

} // namespace

void emitConv(const ConvTask &task) { ConvGenerator(task).generate(); }

} // namespace faltung::cpu
