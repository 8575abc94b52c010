#include "targets/cpu/planning/ConvLayout.h"

#include "kernel/indexing/IndexSpace.h"
#include "support/Invariant.h"

#include <numeric>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

std::optional<int64_t> findRowStride(ArrayRef<AxisLayout> axes, int64_t pitch) {
  std::optional<int64_t> stride;
  int64_t rows = 1;
  for (const AxisLayout &axis : llvm::reverse(axes)) {
    int64_t distance = pitch * axis.gridPerStep;
    pitch *= axis.grid;
    if (axis.block == 1)
      continue;
    if (stride && distance != *stride * rows)
      return std::nullopt;
    stride = stride.value_or(distance);
    rows *= axis.block;
  }
  return stride.value_or(0);
}

} // namespace

int64_t offPowersOfTwo(int64_t elements, int64_t lanes) {
  return (divideUp(elements, lanes) | 1) * lanes;
}

int64_t fitLanes(int64_t extent, int64_t most) {
  return std::min(static_cast<int64_t>(llvm::PowerOf2Ceil(std::max<int64_t>(extent, 1))), most);
}

AxisLayout::AxisLayout(AxisAttr axis, int64_t tile, int64_t pattern)
    : AxisLayout(axis, tile, pattern, 1, 1) {}

AxisLayout::AxisLayout(AxisAttr axis, int64_t tile, int64_t pattern, int64_t block,
                       std::optional<int64_t> usualBlock)
    : axis(axis), tile(tile), block(block) {
  isTransformed() ? layOutTiles(pattern) : layOutSums(usualBlock);
  steps = divideUp(axis.getOutput(), phases * tile);
  blocks = divideUp(steps, block);
}

void AxisLayout::layOutTiles(int64_t pattern) {
  std::optional<TileScheme> found = TileScheme::find(axis, tile, pattern);
  invariant(found.has_value(), "a transformed axis has a scheme for its tile");
  scheme = found.value_or(scheme);
  phases = scheme.phases;
  window = scheme.window;
  points = scheme.points();
  filterPoints = scheme.filterPoints();
  sums = scheme.sums();
  terms = scheme.outer->terms;
  taps = scheme.runs;
  tileTaps = scheme.runTaps();
  filters = axis.getInputDilation();

  spacing = inputPerTap = axis.getWindowDilation();
  patchPerStep = tile * axis.getStride();
  inputPerStep = patchPerStep * spacing;
  reach = patchPerStep - axis.getStride() + taps * tileTaps;
  patch = (block - 1) * patchPerStep + reach;
  grid = block + taps - 1;
  gridPerStep = gridPerTap = 1;
}

void AxisLayout::layOutSums(std::optional<int64_t> usualBlock) {
  int64_t gap = axis.getInputDilation(), stride = axis.getStride();
  int64_t dilation = axis.getWindowDilation(), padding = axis.getPadding();
  phases = gap == 1 ? 1 : gap / std::gcd(stride, gap);
  window = taps = axis.getWindow();

  inputPerStep = stride * phases;
  inputPerTap = dilation;
  firstInput = -padding;
  int64_t lastInput = (phases - 1) * stride + (window - 1) * dilation - padding;
  // The search for plans spends much of its time here, and divisions are slow.
  if (gap > 1) {
    inputPerStep /= gap;
    inputPerTap /= std::gcd(dilation, gap);
    firstInput = llvm::divideCeilSigned(firstInput, gap);
    lastInput = llvm::divideFloorSigned(lastInput, gap);
  }
  reach = std::max<int64_t>(lastInput - firstInput, 0) + 1;

  auto pieceFor = [&](int64_t steps) { return (steps - 1) * inputPerStep + reach; };
  isPatchPerTap = usualBlock && gap == 1 && window * *usualBlock < pieceFor(*usualBlock);
  grid = patch = isPatchPerTap ? window * block : pieceFor(block);
  gridPerStep = patchPerStep = isPatchPerTap ? 1 : inputPerStep;
  gridPerTap = isPatchPerTap ? block : inputPerTap;
}

ConvLayout::ConvLayout(GeometryAttr geometry, const ConvPlan &plan) : plan(plan) {
  filters = groups = isDepthwise() ? 1 : geometry.getGroups();
  inputChannels = geometry.getInputChannels();
  outputChannels = isDepthwise() ? geometry.getGroups() : geometry.getOutputChannels();
  inputBlocks = divideUp(inputChannels, plan.inputBlock);
  outputBlocks = divideUp(outputChannels, plan.outputBlock);
  panels = plan.outputBlock / plan.getPanelWidth();
  tasks = groups * outputBlocks;

  for (auto [attribute, tile, block, usual] :
       llvm::zip(geometry.getAxes(), plan.tile, plan.block,
                 plan.usualBlock.empty() ? plan.block : plan.usualBlock)) {
    int64_t pattern = plan.pattern.empty() ? 1 : plan.pattern[axes.size()];
    const AxisLayout &axis = axes.emplace_back(
        attribute, tile, pattern, block, plan.readsInPlace ? std::nullopt : std::optional(usual));
    tasks *= axis.blocks;
    filters *= axis.filters;
    phases *= axis.phases;
    points *= axis.points;
    filterPoints *= axis.filterPoints;
    sums *= axis.sums;
    taps *= axis.taps;
    tileTaps *= axis.tileTaps;
    tileOutputs *= tile;
    patchPositions *= axis.patch;
    gridPositions *= axis.grid;
    rows *= block;
  }
  productRows = isStrassen() ? divideUp(rows, 2) : rows;
  rowTiles = divideUp(productRows, plan.rows);
  if (plan.shortRows > 1)
    shortTiles =
        std::min(rowTiles, (rowTiles * plan.rows - productRows) / (plan.rows - plan.shortRows));

  auto chooseWidth = [&](int64_t channels, int64_t part) {
    bool fillsLines =
        (isWinograd() || isStrassen()) && channels % lineElements == 0 && part % lineElements == 0;
    return fillsLines ? lineElements : plan.lanes;
  };
  inputWidth = chooseWidth(inputChannels, plan.inputBlock);
  outputWidth = chooseWidth(outputChannels, plan.columns);
  pitch = isDepthwise() ? plan.outputBlock : plan.inputBlock;
  if (pitch % (8 * plan.lanes) == 0)
    pitch += inputWidth;
  int64_t gridElements = gridPositions * pitch;
  if (plan.hasPlanarPatch) {
    pitch = 1;
    gridElements = gridPositions * plan.inputBlock;
  }
  if (!plan.readsInPlace)
    rowStride = findRowStride(axes, pitch);
  gridPlane = gridElements;
  sumPlane = rowTiles * plan.rows * plan.outputBlock;

  panelElements = taps * plan.inputBlock * plan.columns;
  filterPlane = offPowersOfTwo(panelElements, outputWidth);
  slabElements = panels * panelElements * (plan.transformsFilterLate ? tileTaps : filterPoints);
  packedElements = filters * outputBlocks * inputBlocks * slabElements;
  allPanels = divideUp(outputChannels, plan.getPanelWidth());
  plainRow = productOf(collect(&AxisLayout::window)) * plan.columns;
  plainOffset = plan.transformsFilterLate ? 0 : packedElements;
  summaryBlock = plan.transformsFilterLate ? plan.lanes : plan.inputBlock;
  summaryBlocks = plan.transformsFilterLate ? divideUp(inputChannels, summaryBlock) : inputBlocks;
  summaryOffset =
      plan.readsFilterInPlace ? 0 : plainOffset + filters * allPanels * inputChannels * plainRow;
  int64_t summaries = filters * allPanels * summaryBlocks;
  storedElements = isWinograd() ? summaryOffset + summaries * 2 * plan.columns : packedElements;
  if (plan.summarizesPanels())
    storedElements += packedElements / panelElements;
  if (isStrassen())
    layOutStrassen();
}

void ConvLayout::layOutStrassen() {
  inputBlocks = 1;
  points = filterPoints = sums = strassenProducts;
  rowStride = pitch;
  gridPlane = productRows * pitch;
  sumPlane = rowTiles * plan.rows * plan.columns;
  slabElements = panels * points * panelElements;
  packedElements = groups * allPanels * points * panelElements;
  summaryOffset = groups * allPanels * strassenPlanes * panelElements;
  storedElements = summaryOffset + groups * allPanels;
}

bool ConvLayout::sharesFilter() const {
  // The next layer's gain is worth reading a somewhat larger filter on each core.
  constexpr double bias = 4;
  double inputs = isDepthwise() ? outputChannels : inputChannels, outputs = outputChannels;
  for (const AxisLayout &along : axes) {
    inputs *= along.axis.getInput();
    outputs *= along.axis.getOutput();
  }
  return packedElements > bias * groups * (inputs + outputs);
}

double ConvLayout::getErrorGrowth() const {
  double growth = 1;
  for (const AxisLayout &axis : axes)
    growth *= axis.isTransformed() ? axis.scheme.errorGrowth() : 1;
  return growth;
}

bool ConvLayout::transposesInput(bool isPositionsLast) const {
  const AxisLayout &last = axes.back();
  return isPositionsLast && !last.isPatchPerTap && last.spacing == 1 && last.patch >= plan.lanes &&
         pitch % plan.lanes == 0;
}

ResultWalk ConvLayout::chooseResultWalk(bool isPositionsLast) const {
  if (!isPositionsLast || resultRun() < 4)
    return ResultWalk::AlongChannels;
  // Channels are far apart, and often in one cache set. A phase's results at least share lines.
  if (axes.back().phases > 1)
    return ResultWalk::Gathered;
  return resultRun() >= plan.lanes && outputChannels >= plan.lanes ? ResultWalk::Transposed
                                                                   : ResultWalk::Gathered;
}

SmallVector<int64_t> ConvLayout::getTaskBox() const {
  SmallVector<int64_t> box;
  for (const AxisLayout &axis : axes)
    box.push_back(std::min(axis.block * axis.tile * axis.phases, axis.axis.getOutput()));
  int64_t channels = std::min(plan.outputBlock, outputChannels);
  box.append({isDepthwise() ? channels : 1, isDepthwise() ? 1 : channels});
  return box;
}

SmallVector<int64_t, 4> ConvLayout::collect(int64_t AxisLayout::*size) const {
  SmallVector<int64_t, 4> sizes;
  for (const AxisLayout &axis : axes)
    sizes.push_back(axis.*size);
  return sizes;
}

} // namespace faltung::cpu
