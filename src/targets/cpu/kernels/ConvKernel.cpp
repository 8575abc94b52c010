// One task of a convolution, for every algorithm but the sliding one and Strassen's. The steps in
// brackets are Winograd's.
//
//   for each phase
//     for each block of input channels
//       evaluate the input region into the patch, [measure it, transform its tiles]
//       for each [sum of points and] panel of the filter: add products to the sums
//     [take the sums that Winograd cannot answer for directly, see WinogradGuard.h]
//     [transform the sums back and mend them], apply the output region and write
//
// A direct plan may skip the patch and read the input in place, or skip the sums and write from
// registers. Or it may skip the inputs that are zero, see SparseProducts.h. Or it may multiply
// bf16 as it is, two channels at a time.
#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/kernels/FilterSummary.h"
#include "targets/cpu/kernels/InPlaceFilter.h"
#include "targets/cpu/kernels/Lookahead.h"
#include "targets/cpu/kernels/PlainFilter.h"
#include "targets/cpu/kernels/RowPlaces.h"
#include "targets/cpu/kernels/SparseProducts.h"
#include "targets/cpu/kernels/SumTerms.h"
#include "targets/cpu/kernels/WinogradGuard.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

class ConvGenerator {
public:
  explicit ConvGenerator(const ConvTask &task)
      : task(task), kernel(task.kernel), layout(task.layout), room(task.room), plan(layout.plan),
        transformer(kernel, layout), packed(task.conv.getPacked()),
        points(layout.collect(&AxisLayout::points)),
        gridStart(layout.sumsReplaceGrid() ? room.gridPlane : 0) {
    Type type = task.conv.getSumType();
    if (!plan.readsInPlace)
      grid = kernel.allocate(task.getPatchType(), gridStart + layout.points * room.gridPlane);
    if (layout.sumsReplaceGrid())
      sums = grid;
    else if (!plan.writesFromRegisters)
      sums = kernel.allocate(type, layout.sums * room.sumPlane);
    patch = grid;
    if (layout.isWinograd()) {
      // The guard measures a vector's worth of positions at a time.
      patch = kernel.allocate(type, roundUp(room.patchPositions, plan.lanes) * layout.pitch);
      tileSums = kernel.allocate(type, layout.tileOutputs * plan.outputBlock);
    }
    if (plan.transformsFilterLate)
      transformedPanel = kernel.allocate(type, layout.filterPoints * layout.filterPlane);
    source = plan.readsInPlace
                 ? viewInput()
                 : StridedView::dense(kernel, grid, task.collect(&TaskAxis::grid), layout.pitch)
                       .movedBy(kernel.constant(gridStart));
    rows.emplace(task, source.strides);
  }

  void generate() {
    if (plan.looksAhead)
      startLookaheads();
    task.forEachPhase([&](const Phase &next) {
      phase = next;
      layout.isWinograd() ? generateWinograd() : generateDirect();
    });
    if (task.isUncached)
      kernel.finishUncachedStores();
  }

private:
  /// Only where they would fetch whole lines, of which all are needed.
  void startLookaheads() {
    Index turns = kernel.multiply(task.rowTiles, countPanels()) *
                  (layout.phases * layout.inputBlocks * layout.sums);
    if (plan.streamsInput && layout.inputChannels >= lineElements &&
        llvm::none_of(layout.axes, std::mem_fn(&AxisLayout::isPatchPerTap)))
      lookaheads.push_back(Lookahead::ofNextInput(task, turns));
    if (plan.streamsResults && layout.outputChannels >= lineElements)
      lookaheads.push_back(Lookahead::ofResults(task, turns));
  }

  void lookAhead() const {
    for (const Lookahead &lookahead : lookaheads)
      lookahead.takeTurn();
  }

  void generateDirect() {
    kernel.loop(layout.inputBlocks, [&](Index block) {
      Index number = kernel.space.linearize(phase.numbers, layout.collect(&AxisLayout::phases));
      kernel.when(isZero(number, arith::CmpIPredicate::eq), [&] { fillPatch(block); });
      if (plan.skipsZeros())
        addSparseProducts(block);
      else if (plan.finishesRows)
        addProductsByRows(block);
      else if (plan.pairsChannels)
        addPairedProducts(block);
      else
        addProducts(block);
    });
    if (!plan.writesFromRegisters)
      writeBlock();
  }

  void addProductsByRows(Index block) {
    Products products = describeProducts(block);
    products.terms = kernel.constant(1);
    task.forEachRowTile([&](const RowTile &tile) {
      kernel.keepLoopsRolled([&] {
        kernel.loop(countPanels(), [&](Index panel) {
          Index filter = slabOf(block) * layout.slabElements + panel * layout.panelElements;
          products.panel = panel;
          products.termAt = [&](Index) { return Term{kernel.constant(0), filter, {}}; };
          lookAhead();
          emitProducts(task, products, tile);
        });
      });
    });
  }

  void addSparseProducts(Index block) {
    Products products = describeProducts(block);
    SparseProducts sparse(task, products);
    Value isTaken = kernel.create<arith::AndIOp>(
        sparse.pays(), emitSlabCheck(kernel, layout, packed, slabOf(block)));
    kernel.when(
        isTaken, [&] { sparse.emit(slabOf(block) * layout.slabElements); },
        [&] { addProducts(block); });
  }

  /// An infinity times a subnormal number must not become NaN.
  void addPairedProducts(Index block) {
    auto add = [&](bool isSafe) {
      llvm::SaveAndRestore flushing(mayFlush, isSafe);
      addProducts(block);
    };
    kernel.when(
        emitSlabCheck(kernel, layout, packed, slabOf(block)), [&] { add(true); },
        [&] { add(false); });
  }

  void generateWinograd() {
    WinogradGuard guard(task, phase, patch);
    Value usesWinograd;
    kernel.keepLoopsRolled([&] {
      usesWinograd =
          emitFilterCheck(kernel, layout, packed, phase.filter, task.outputBlock * layout.panels,
                          task.outputs.ceilDiv(plan.columns));
    });
    auto fillAndMeasure = [&](Index block) {
      emitPatch(task, phase, patch, block * plan.inputBlock, countChannels(block),
                [&](Index begin, Index end) {
                  kernel.keepLoopsRolled([&] {
                    guard.measure(begin, end, countChannels(block),
                                  isZero(block, arith::CmpIPredicate::ne));
                  });
                });
    };
    // The direct sums need each block's patch again, unless there is only one.
    if (layout.inputBlocks == 1)
      fillAndMeasure(kernel.constant(0));
    kernel.when(usesWinograd, [&] {
      kernel.loop(layout.inputBlocks, [&](Index block) {
        if (layout.inputBlocks > 1)
          fillAndMeasure(block);
        transformPatch(countChannels(block));
        addProducts(block);
      });
    });
    kernel.keepLoopsRolled([&] {
      Index count = guard.listDirectSums(usesWinograd);
      kernel.when(isZero(count, arith::CmpIPredicate::ne), [&] {
        kernel.loop(layout.inputBlocks, [&](Index block) {
          if (layout.inputBlocks > 1)
            fillPatch(block);
          guard.addDirectProducts(count, block * plan.inputBlock, countChannels(block),
                                  isZero(block, arith::CmpIPredicate::ne));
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

  /// The task's part of the input, as if it were the patch.
  StridedView viewInput() const {
    SmallVector<Index> first;
    for (auto [along, axis] : llvm::zip(layout.axes, task.axes))
      first.push_back(axis.firstStep * along.inputPerStep + along.firstInput);
    first.append({task.group, kernel.constant(0)});
    auto [buffer, offset] = emitAddress(kernel, task.conv.getInput(), first);
    StridedView view{&kernel, buffer, offset, {}};
    SmallVector<Index> point(first.size(), kernel.constant(0));
    Index origin = emitAddress(kernel, task.conv.getInput(), point).second;
    for (Index &index : MutableArrayRef(point).drop_back(2)) {
      index = kernel.constant(1);
      view.strides.push_back(
          kernel.name(emitAddress(kernel, task.conv.getInput(), point).second - origin));
      index = kernel.constant(0);
    }
    return view;
  }

  Index countChannels(Index block) const {
    return task.countInBlock(layout.inputChannels, plan.inputBlock, block);
  }

  Index countPanels() const {
    return plan.algorithm == Algorithm::InnerProduct
               ? kernel.constant(1)
               : kernel.name(task.outputs.ceilDiv(plan.columns));
  }

  /// The number of the filter's slab for a block of input channels.
  Index slabOf(Index block) const {
    return (phase.filter * layout.outputBlocks + task.outputBlock) * layout.inputBlocks + block;
  }

  void fillPatch(Index block) {
    if (layout.isDepthwise())
      emitPatch(task, phase, patch, task.firstOutput, task.outputs);
    else if (!plan.readsInPlace)
      emitPatch(task, phase, patch, block * plan.inputBlock, countChannels(block));
  }

  /// Those of the first point and panel.
  Products describeProducts(Index block) {
    return {.grid = source.movedBy(block * (plan.readsInPlace ? plan.inputBlock : 0)),
            .rows = &*rows,
            .filter = transformedPanel ? transformedPanel : packed,
            .sums = sums,
            .sumsOffset = kernel.constant(0),
            .channels = countChannels(block),
            .phases = phase.numbers,
            .continues = isZero(block, arith::CmpIPredicate::ne),
            .mayFlush = mayFlush};
  }

  /// The products of one sum and panel. `findFilter` gives a term its filter, and the part of the
  /// filter that it fetches.
  void multiply(Index block, const SumTerms &terms, Index panel,
                function_ref<Term(const TermPoints &)> findFilter) {
    Products products = describeProducts(block);
    Index first = terms.first;
    products.grid = products.grid.movedBy(first * room.gridPlane +
                                          panel * (layout.isDepthwise() ? plan.columns : 0));
    products.panel = panel;
    products.sumsOffset =
        (layout.sumsReplaceGrid() ? first : terms.sum) * room.sumPlane + panel * room.panelSums;
    products.terms = terms.count;
    products.termAt = [&](Index number) {
      TermPoints at = terms.at(number);
      Term term = findFilter(at);
      term.gridDistance = (at.point - first) * room.gridPlane;
      if (!plan.streamsFilter)
        term.upcoming.clear();
      if (!plan.streamsScratch)
        return term;
      // The panels of a point share the fetching of the next one's grid.
      int64_t perTile = divideUp(layout.gridPlane * plan.rows, layout.rows);
      int64_t share = divideUp(perTile, plan.transformsFilterLate ? 1 : layout.panels);
      Index next = (at.point + terms.step) * room.gridPlane +
                   panel * (plan.transformsFilterLate ? 0 : share);
      term.upcoming.push_back({grid, gridStart + next, kernel.constant(perTile), share});
      int64_t tileSums = plan.rows * plan.columns;
      if (!layout.sumsReplaceGrid())
        term.upcoming.push_back(
            {sums, products.sumsOffset + room.sumPlane, kernel.constant(tileSums), tileSums});
      return term;
    };
    auto beginTile = [&](const RowTile &) {
      lookAhead();
      return Value();
    };
    products.beginTile = beginTile;
    emitProducts(task, products);
  }

  /// A core gets more from main memory at several places at once. Each takes a line or more in a
  /// round of the products, so only a task with very few rows has several.
  int64_t countStreams(int64_t elements) const {
    constexpr int64_t mostStreams = 4;
    int64_t rounds = task.countFewRowTiles() * layout.taps * plan.inputBlock / plan.unroll;
    return std::clamp<int64_t>(elements / (rounds * lineElements), 1, mostStreams);
  }

  void addProducts(Index block) {
    Index channels = countChannels(block);
    int64_t filterShare = plan.transformsFilterLate
                              ? divideUp(plan.inputBlock * layout.plainRow, layout.points)
                              : layout.panelElements;
    int64_t streams = countStreams(filterShare), perStream = divideUp(filterShare, streams);
    Index filterStride = kernel.seal(kernel.divide(kernel.constant(perStream), task.rowTiles));
    auto spanPacked = [&](Index offset) {
      SmallVector<PrefetchSpan> spans;
      for (int64_t stream : llvm::seq(streams))
        spans.push_back({packed, offset + stream * perStream, filterStride,
                         divideUp(perStream, task.countFewRowTiles())});
      return spans;
    };
    Index slab = slabOf(block) * layout.slabElements;
    Index panels = countPanels();

    if (!plan.transformsFilterLate) {
      kernel.loop(layout.sums, [&](Index sum) {
        SumTerms terms(kernel, layout, sum);
        kernel.loop(panels, [&](Index panel) {
          multiply(block, terms, panel, [&](const TermPoints &at) {
            Index offset = slab + (at.filterPoint * layout.panels + panel) * layout.panelElements;
            // After its last panel, a term goes on with its like in the next sum.
            Index skipped = kernel.multiply(at.filterStep - 1, (panel + 1).floorDiv(layout.panels));
            return Term{.filterOffset = offset,
                        .upcoming = spanPacked(offset + (skipped * layout.panels + 1) *
                                                            layout.panelElements)};
          });
        });
      });
      return;
    }
    auto plainOf = [&](Index inputBlock, Index panel) {
      return viewPlainFilter(kernel, layout, packed, phase.filter,
                             task.outputBlock * layout.panels + panel,
                             inputBlock * plan.inputBlock);
    };
    std::optional<InPlaceFilter> inPlace;
    if (plan.readsFilterInPlace)
      inPlace.emplace(kernel, layout, task.conv.getFilter());
    kernel.loop(panels, [&](Index panel) {
      if (inPlace)
        transformInPlace(*inPlace, block, panel, channels);
      else
        transformPanel(plainOf(block, panel), plan.columns, channels, kernel.constant(0));
      Index nextBlock = block + (panel + 1).floorDiv(layout.panels);
      Index nextPanel = (panel + 1) % layout.panels;
      Index next = kernel.seal(plainOf(nextBlock, nextPanel).offset);
      kernel.loop(layout.sums, [&](Index sum) {
        multiply(block, SumTerms(kernel, layout, sum), panel, [&](const TermPoints &at) {
          return Term{.filterOffset = at.filterPoint * layout.filterPlane,
                      .upcoming =
                          inPlace ? inPlace->spanPart(phase.filter,
                                                      task.firstOutput + nextPanel * plan.columns,
                                                      nextBlock * plan.inputBlock, at.point,
                                                      task.rowTiles, task.countFewRowTiles())
                                  : spanPacked(next + at.point * filterShare)};
        });
      });
    });
  }

  void transformPatch(Index channels) {
    SmallVector<Index> extents = task.collect(&TaskAxis::grid);
    StridedView from =
        StridedView::dense(kernel, patch, task.collect(&TaskAxis::patch), layout.pitch);
    StridedView to = StridedView::dense(kernel, grid, points, room.gridPlane)
                         .movedBy(kernel.constant(gridStart));
    int64_t width = layout.inputWidth;
    to.prefetchDistance = plan.streamsTiles ? 2 * width : 0;
    kernel.nest(extents, [&](ArrayRef<Index> place) {
      SmallVector<Index> corner;
      for (auto [step, axis] : llvm::zip(place, layout.axes))
        corner.push_back(step * (axis.isTransformed() ? axis.patchPerStep : 1));
      Index row = kernel.linearize(place, extents) * layout.pitch;
      Index start = from.at(corner);
      kernel.loop(channels.ceilDiv(width), [&](Index part) {
        transformer.apply(&WinogradTransforms::input, from.movedBy(start + part * width),
                          to.movedBy(row + part * width), width);
      });
    });
  }

  /// Piece by piece, so that the plain form stays in the first cache.
  void transformInPlace(const InPlaceFilter &filter, Index block, Index panel, Index channels) {
    int64_t width = layout.outputWidth;
    Index piece = kernel.constant(plan.lanes);
    kernel.nest({channels.floorDiv(plan.lanes), kernel.constant(plan.columns / width)},
                [&](ArrayRef<Index> at) {
                  Index channel = at[0] * plan.lanes, column = at[1] * width;
                  StridedView plain =
                      filter.fetch(phase.filter, task.firstOutput + panel * plan.columns + column,
                                   width, block * plan.inputBlock + channel, piece, plan.lanes);
                  transformPanel(plain, width, piece, channel * plan.columns + column);
                });
  }

  /// `plain` has rows of `width` columns, which go to `start` in each plane.
  void transformPanel(const StridedView &plain, int64_t width, Index channels, Index start) {
    SmallVector<int64_t> taps = layout.collect(&AxisLayout::taps);
    int64_t step = layout.outputWidth;
    SmallVector<Index> counts = {channels, kernel.constant(width / step)};
    counts.append(kernel.constants(taps));
    StridedView to = StridedView::dense(
        kernel, transformedPanel, layout.collect(&AxisLayout::filterPoints), layout.filterPlane);
    kernel.nest(counts, [&](ArrayRef<Index> at) {
      Index column = at[1] * step;
      Index row = kernel.space.linearize(at.drop_front(2), taps) * plan.inputBlock + at[0];
      transformer.applyToFilter(
          plain.movedBy(at[0] * (layout.plainRow / plan.columns * width) + column),
          at.drop_front(2), to.movedBy(start + row * plan.columns + column), step);
    });
  }

  void writeBlock() {
    SmallVector<Index> steps = task.collect(&TaskAxis::steps);
    SmallVector<Index> corner(steps.size(), kernel.constant(0));
    emitResults(task, StridedView::dense(kernel, sums, steps, plan.outputBlock),
                task.findFirstResults(phase, corner), steps);
  }

  /// The rows of a tile are too short for the processor to see them coming.
  void prefetchTile(ArrayRef<Index> first) {
    kernel.keepLoopsRolled([&] {
      kernel.nest(plan.tile, [&](ArrayRef<Index> point) {
        task.prefetchResult(task.findResult(first, point), kernel.constant(0), plan.outputBlock);
      });
    });
  }

  void writeTiles(WinogradGuard &guard, Value usesWinograd) {
    StridedView from = StridedView::dense(
        kernel, sums, layout.sumsReplaceGrid() ? points : layout.collect(&AxisLayout::sums),
        room.sumPlane);
    for (auto [stride, along] : llvm::zip_equal(from.strides, layout.axes))
      stride = stride * (layout.sumsReplaceGrid() ? along.terms : 1);
    from.prefetchDistance = plan.streamsTiles ? room.sumPitch : 0;
    StridedView to = StridedView::dense(kernel, tileSums, plan.tile, plan.outputBlock);
    kernel.nest(task.collect(&TaskAxis::steps), [&](ArrayRef<Index> place) {
      Index row = task.rowOf(place) * room.sumPitch;
      if (plan.streamsResults && !plan.looksAhead)
        prefetchTile(task.findFirstResults(phase, place));
      kernel.when(usesWinograd, [&] {
        kernel.loop(task.outputs.ceilDiv(layout.outputWidth), [&](Index part) {
          Index channel = part * layout.outputWidth;
          Index inPlane = channel.floorDiv(plan.columns) * room.panelSums + channel % plan.columns;
          transformer.apply(&WinogradTransforms::output, from.movedBy(kernel.name(row + inPlane)),
                            to.movedBy(channel), layout.outputWidth);
        });
      });
      kernel.keepLoopsRolled([&] { guard.mendTile(place, to); });
      emitResults(task, to, task.findFirstResults(phase, place), kernel.constants(plan.tile));
    });
  }

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ScratchRoom &room;
  const ConvPlan &plan;
  TileTransformer transformer;
  Value packed;
  SmallVector<int64_t, 4> points;
  /// Sums that replace the grid start a plane before it.
  int64_t gridStart;
  /// Scratch memory. Without Winograd, the patch is the grid.
  Value patch;
  Value grid;
  Value sums;
  Value tileSums;
  Value transformedPanel;
  /// What the products read.
  StridedView source;
  std::optional<RowPlaces> rows;
  SmallVector<Lookahead, 2> lookaheads;
  /// Of the products that are being emitted.
  Phase phase;
  bool mayFlush = false;
};

} // namespace

void emitConv(const ConvTask &task) { ConvGenerator(task).generate(); }

} // namespace faltung::cpu
