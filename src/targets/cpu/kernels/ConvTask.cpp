#include "targets/cpu/kernels/ConvTask.h"

#include "targets/cpu/kernels/EmitRegion.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <numeric>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// The indices of the input or the output region.
SmallVector<Index> regionIndices(const ConvTask &task, ArrayRef<Index> positions,
                                 Index TaskAxis::*extent, Index channel) {
  KernelBuilder &kernel = task.kernel;
  SmallVector<Index> indices;
  for (auto [position, axis] : llvm::zip(positions, task.axes))
    indices.push_back(kernel.variesByLane(position) ? position
                                                    : kernel.assume(position, axis.*extent));
  if (task.layout.isDepthwise())
    indices.append({channel, kernel.constant(0)});
  else
    indices.append({task.group, channel});
  return indices;
}

/// The result may then overwrite what has just been read, which is quicker in the cache.
bool readsResidual(const ConvTask &task) {
  SetVector<Operation *> users;
  getForwardSlice(task.conv.getOutput().getArgument(task.axes.size() - 1), &users);
  return llvm::any_of(users, llvm::IsaPred<memref::LoadOp>);
}

/// One kernel serves many sizes, so this is decided as it runs.
Value decideUncached(const ConvTask &task) {
  const ConvLayout &layout = task.layout;
  if (layout.plan.uncachedFrom == 1 || readsResidual(task))
    return nullptr;
  Index positions = task.kernel.constant(1);
  for (const TaskAxis &axis : task.axes)
    positions = task.kernel.multiply(positions, axis.output);
  int64_t bytesEach = layout.groups * layout.outputChannels * int64_t{sizeof(float)};
  return task.kernel.compare(arith::CmpIPredicate::sge, positions,
                             divideUp(layout.plan.uncachedFrom, bytesEach));
}

} // namespace

ConvTask::ConvTask(KernelBuilder &kernel, OpenConvOp conv)
    : kernel(kernel), conv(conv), layout(conv.getGeometry(), conv.getPlan().getPlan()),
      room(layout),
      sliceOffset(emitRegion(kernel, conv.getStart(), {}, kernel.allLanes(1)).front()) {
  SmallVector<Index> channelBlocks = kernel.bindSizes(conv.getChannelBlocks());
  SmallVector<Index> grid = {kernel.constant(layout.groups), channelBlocks.front()};
  grid.append(kernel.bindSizes(conv.getBlocks()));
  grid.push_back(channelBlocks.back());
  SmallVector<Index> place = kernel.splitTask(grid);
  group = place.front();
  outputBlock = kernel.assume(place[1] + place.back(), layout.outputBlocks);
  isLastAtItsPositions = kernel.isWithin(channelBlocks.back() - place.back() - 1, 1);
  firstOutput = outputBlock * layout.plan.outputBlock;
  outputs = countInBlock(layout.outputChannels, layout.plan.outputBlock, outputBlock);

  bool hasScratch = layout.plan.algorithm != Algorithm::Sliding;
  auto inRoom = [&](Index size, int64_t most) {
    return kernel.seal(kernel.narrow(size, {1, hasScratch ? most : mostElements}));
  };
  rows = patchPositions = kernel.constant(1);
  for (auto [along, input, output, block, blocks, number, overhang] :
       llvm::zip(layout.axes, kernel.bindSizes(conv.getInputs()),
                 kernel.bindSizes(conv.getOutputs()), kernel.bindSizes(conv.getBlock()),
                 llvm::drop_begin(grid, 2), llvm::drop_begin(place, 2), conv.getOverhangs())) {
    TaskAxis &axis = axes.emplace_back(
        TaskAxis{.input = input, .output = output, .blocks = blocks, .block = number});
    Index steps = kernel.name(output.ceilDiv(along.phases * along.tile));
    axis.firstStep = kernel.seal(kernel.assume(kernel.multiply(number, block), steps));
    axis.steps = inRoom(kernel.minimum(steps - axis.firstStep, block), room.rows);
    axis.patch = inRoom(along.isPatchPerTap ? axis.steps * along.axis.getWindow()
                                            : (axis.steps - 1) * along.patchPerStep + along.reach,
                        room.patchPositions);
    axis.grid = along.isTransformed() ? inRoom(axis.steps + along.taps - 1, room.gridPositions)
                                      : axis.patch;
    axis.gridPerTap = along.isPatchPerTap ? axis.steps : kernel.constant(along.gridPerTap);
    axis.overhang = overhang;
    axis.staysInside =
        overhang == 0 && !along.isTransformed() && along.axis.getInputDilation() == 1;
    rows = inRoom(kernel.multiply(rows, axis.steps), room.rows);
    patchPositions = inRoom(kernel.multiply(patchPositions, axis.patch), room.patchPositions);
  }
  productRows = layout.isStrassen() ? kernel.name(rows.ceilDiv(2)) : rows;
  rowTiles = kernel.seal(productRows.ceilDiv(layout.plan.rows));
  shortTiles = kernel.constant(0);
  if (const ConvPlan &plan = layout.plan; plan.shortRows > 1) {
    Index unused = kernel.assume(rowTiles * plan.rows - productRows, plan.rows);
    shortTiles = kernel.seal(kernel.minimum(unused.floorDiv(plan.rows - plan.shortRows), rowTiles));
  }
  isUncached = decideUncached(*this);
  clearTotals(*this);
}

SmallVector<Index> ConvTask::collect(Index TaskAxis::*size) const {
  return llvm::map_to_vector(axes, [&](const TaskAxis &axis) { return axis.*size; });
}

Index ConvTask::countInBlock(int64_t total, int64_t size, Index block) const {
  int64_t unit = std::gcd(total, size);
  return kernel.minimum(total / unit - block * (size / unit), size / unit) * unit;
}

int64_t ConvTask::chooseLanes(Region &region, Index channels, int64_t least) const {
  if (isLongChain(region))
    for (int64_t vectors : chainWidths)
      if (kernel.space.simplify(channels % (vectors * layout.plan.lanes)) == 0)
        return vectors * layout.plan.lanes;
  return least;
}

SmallVector<Index> ConvTask::findNextSteps() const {
  SmallVector<Index> steps;
  // Blocks are counted like digits, and `carry` is 1 for those that change.
  Index carry = kernel.constant(1);
  for (const TaskAxis &axis : llvm::reverse(axes)) {
    Index step = axis.firstStep + kernel.multiply(carry, axis.steps);
    carry = kernel.multiply(carry, -kernel.minimum(axis.blocks - axis.block - 2, 0));
    steps.insert(steps.begin(), step - kernel.multiply(carry, step));
  }
  return steps;
}

Index ConvTask::findPatchStart(const AxisLayout &along, Index step, Index phase) const {
  Index first = along.isTransformed()
                    ? kernel.name((phase - along.axis.getPadding()).ceilDiv(along.filters))
                    : kernel.constant(along.firstInput);
  return step * along.inputPerStep + first;
}

std::pair<Index, Index> ConvTask::findOutputs(size_t axis) const {
  int64_t perStep = layout.axes[axis].tile * layout.axes[axis].phases;
  Index first = axes[axis].firstStep * perStep;
  return {first, kernel.minimum(axes[axis].output - first, axes[axis].steps * perStep)};
}

SmallVector<Index> ConvTask::findFirstResults(const Phase &phase, ArrayRef<Index> place) const {
  SmallVector<Index> first;
  for (auto [along, axis, step, number] : llvm::zip(layout.axes, axes, place, phase.numbers))
    first.push_back((axis.firstStep + step) * (along.tile * along.phases) + number);
  return first;
}

SmallVector<Index> ConvTask::findResult(ArrayRef<Index> first, ArrayRef<Index> point) const {
  SmallVector<Index> positions;
  for (auto [along, start, element] : llvm::zip(layout.axes, first, point))
    positions.push_back(kernel.space.simplify(start + element * along.phases));
  return positions;
}

void ConvTask::forEachPhase(function_ref<void(const Phase &)> body) const {
  kernel.nest(layout.collect(&AxisLayout::phases), [&](ArrayRef<Index> numbers) {
    // Filters are numbered by their first taps, and so do not depend on the padding.
    Index filter = group;
    for (auto [along, number] : llvm::zip_equal(layout.axes, numbers))
      filter = filter * along.filters + (along.axis.getPadding() - number) % along.filters;
    body({SmallVector<Index>(numbers), kernel.name(filter)});
  });
}

void ConvTask::forEachRowTile(function_ref<void(const RowTile &)> body) const {
  auto emitTiles = [&](Index before, Index count, int64_t height) {
    kernel.loop(count, [&](Index tile) {
      body({before + tile, before * layout.plan.rows + tile * height, height});
    });
  };
  Index tallTiles = kernel.assume(rowTiles - shortTiles, room.rows + 1);
  emitTiles(kernel.constant(0), tallTiles, layout.plan.rows);
  emitTiles(tallTiles, shortTiles, layout.plan.shortRows);
}

Type ConvTask::getPatchType() const {
  return layout.plan.pairsChannels ? kernel.builder.getBF16Type() : conv.getSumType();
}

Value ConvTask::readInput(ArrayRef<Index> positions, Index channel, const Lanes &lanes) const {
  SmallVector<Index> indices = regionIndices(*this, positions, &TaskAxis::input, channel);
  return kernel.convertFactor(emitRegion(kernel, conv.getInput(), indices, lanes).front(),
                              getPatchType(), conv.getUnsignedInput());
}

void ConvTask::prefetchInput(ArrayRef<Index> positions, Index channel, int64_t channels) const {
  emitPrefetches(kernel, conv.getInput(),
                 regionIndices(*this, positions, &TaskAxis::input, channel), positions.size(), {},
                 channels);
}

Values ConvTask::storeResult(ArrayRef<Index> positions, Index inBlock, Value sum,
                             const Lanes &lanes) const {
  SmallVector<Index> indices =
      regionIndices(*this, positions, &TaskAxis::output, firstOutput + inBlock);
  Values terms;
  kernel.storeUncached(isUncached, [&] {
    terms = emitRegion(kernel, conv.getOutput(), indices, lanes, {sum, sliceOffset});
  });
  return terms;
}

void ConvTask::prefetchResult(ArrayRef<Index> positions, Index inBlock, int64_t channels) const {
  auto prefetch = [&] {
    emitPrefetches(kernel, conv.getOutput(),
                   regionIndices(*this, positions, &TaskAxis::output, firstOutput + inBlock),
                   positions.size(), {kernel.zero(conv.getSumType()), sliceOffset}, channels);
  };
  if (isUncached)
    kernel.when(isUncached, [] {}, prefetch);
  else
    prefetch();
}

void ConvTask::writeResult(ArrayRef<Index> positions, Index inBlock, Value sum,
                           const Lanes &lanes) const {
  addToTotals(*this, positions, inBlock, storeResult(positions, inBlock, sum, lanes), lanes);
}

} // namespace faltung::cpu
