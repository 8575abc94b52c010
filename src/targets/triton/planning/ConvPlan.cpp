#include "targets/triton/planning/ConvPlan.h"

#include "kernel/fusion/ScalarRegion.h"
#include "support/Integers.h"
#include "targets/triton/planning/Lifetimes.h"
#include "targets/triton/planning/LoopPlans.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// The shortest side of a product that Triton gives to tensor cores.
constexpr int64_t leastSide = 16;
/// About the processors of a large GPU.
constexpr int64_t processors = 128;
/// What a program may have on sm_86 and sm_89, and on sm_80.
constexpr int64_t leastSharedBytes = int64_t{99} << 10, largeSharedBytes = int64_t{163} << 10;

/// For one element. Unless that is a plain load, it needs a place of its own too.
int64_t countLoadedBytes(Region &input) {
  Type element = input.front().getTerminator()->getOperand(0).getType();
  int64_t bytes = costOf(input).isFree() ? 0 : getStorageBytes(element);
  input.walk([&](tensor::ExtractOp read) { bytes += getStorageBytes(read.getType()); });
  return bytes;
}

int64_t countTaps(GeometryAttr geometry) {
  return productOf(llvm::map_to_vector(geometry.getAxes(), std::mem_fn(&AxisAttr::getWindow)));
}

/// As padding and concatenations do.
bool onlyPicks(Region &input) {
  auto visit = [](Operation *op) {
    bool picks = isa<tensor::ExtractOp, arith::ConstantOp, arith::SelectOp, scf::IfOp>(op) ||
                 llvm::none_of(op->getResultTypes(), llvm::IsaPred<FloatType>);
    return picks ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !input.walk(visit).wasInterrupted();
}

/// A step stays within one tap if the channels allow, so that its loads are of neighbours.
int64_t chooseDepth(GeometryAttr geometry, Type operandType) {
  // Narrow groups would fill the tiles with zeros.
  if (!isa<FloatType>(operandType) || operandType.isF64() ||
      (geometry.getGroups() > 1 && geometry.getOutputChannels() < leastSide / 2))
    return 1;
  int64_t deepest = 128 / getStorageBytes(operandType);
  int64_t aligned = std::gcd(geometry.getInputChannels(), deepest);
  if (aligned >= leastSide)
    return aligned;
  return fitTile(countTaps(geometry) * geometry.getInputChannels(), leastSide, 2 * leastSide);
}

Tile fitTo(const Tiling &tiling, Tile tile, int64_t least) {
  tile.rows = fitTile(tiling.countRows(), least, tile.rows);
  tile.columns = fitTile(tiling.columns, least, tile.columns);
  if (tile.rows * tile.columns < int64_t{128} * 64)
    tile.warps = 4;
  return tile;
}

/// With the smallest tile, which leaves most.
int64_t partBytesOf(ConvOp conv, Tiling::Phases phases) {
  Tiling tiling = Tiling::of(conv, phases);
  int64_t bytes = 0, rows = largestTile;
  for (Value total : conv.getTotals())
    bytes += bytesOf(total);
  for (const Tile &tile : listTiles(conv, tiling))
    rows = std::min(rows, tile.rows);
  return bytes * tiling.countParts() * divideUp(tiling.countRows(), rows);
}

} // namespace

Tiling Tiling::of(ConvOp conv, Phases phases) {
  GeometryAttr geometry = conv.getGeometry();
  ConvPlan plan = ConvPlan::of(conv);
  Tiling tiling{.groups = plan.usesTensorCores() ? geometry.getGroups() : 1, .phases = phases};
  tiling.columns = geometry.getGroups() / tiling.groups * geometry.getOutputChannels();
  for (auto [index, axis] : llvm::enumerate(geometry.getAxes())) {
    int64_t period = 1;
    if (phases == Phases::OfTaps)
      period = axis.getInputDilation() / std::gcd(axis.getStride(), axis.getInputDilation());
    else if (phases == Phases::OfWinograd && index == plan.winogradAxis)
      period = winogradOutputs;
    tiling.axes.push_back({divideUp(axis.getOutput(), period), period,
                           std::min(period, axis.getOutput()),
                           conv.getBox() && (*conv.getBox())[index] == 1});
  }
  return tiling;
}

int64_t Tiling::countRows() const {
  int64_t rows = 1;
  for (const Axis &axis : axes)
    rows *= axis.isApart ? 1 : axis.places;
  return rows;
}

int64_t Tiling::countMatrices() const {
  int64_t matrices = groups;
  for (const Axis &axis : axes)
    matrices *= (axis.isApart ? axis.places : 1) * (phases == Phases::OfTaps ? axis.phases : 1);
  return matrices;
}

int64_t Tiling::countParts() const {
  int64_t parts = 1;
  for (const Axis &axis : axes)
    parts *= axis.isApart ? 1 : axis.phases;
  return parts;
}

ConvPlan ConvPlan::of(ConvOp conv) {
  GeometryAttr geometry = conv.getGeometry();
  RegionCost input = costOf(conv.getInput());
  ConvPlan plan{.operandType = conv.getInputType(),
                .depth = chooseDepth(geometry, conv.getInputType())};
  // The product's kernel evaluates the region for each tap and each block of columns. And only a
  // plain load can go straight to shared memory.
  bool isReadOnce = countTaps(geometry) == 1 && geometry.getOutputChannels() <= largestTile;
  plan.readsDirectly = !input.hasLoop && (onlyPicks(conv.getInput()) || isReadOnce);
  plan.isStaged = !input.isFree() || !plan.readsDirectly;
  if (auto axis = conv->getAttrOfType<IntegerAttr>(winogradAttributeName))
    plan.winogradAxis = axis.getInt();
  return plan;
}

SmallVector<Tile> listTiles(ConvOp conv, const Tiling &tiling, bool evaluatesInput) {
  ConvPlan plan = ConvPlan::of(conv);
  if (!plan.usesTensorCores())
    return {chooseFinishingTile(tiling)};
  bool isLarge =
      tiling.countMatrices() * divideUp(tiling.countRows(), 128) * divideUp(tiling.columns, 128) >=
      2 * processors;
  SmallVector<Tile> wanted;
  if (tiling.phases == Tiling::Phases::OfWinograd) // Five tiles of sums share the registers.
    wanted = {{128, 64, 8, 3}, {64, 128, 8, 4}};
  else if (plan.operandType.isF32())
    wanted = {{128, 64, 8, 3}, isLarge ? Tile{128, 128, 8, 3} : Tile{64, 64, 4, 3}};
  else if (!isLarge)
    wanted = {{128, 128, 8, 3}, {64, 64, 4, 4}};
  else
    wanted = {{128, 128, 8, 3}, tiling.columns > 128 ? Tile{128, 256, 8, 3} : Tile{256, 128, 8, 3}};

  int64_t operandBytes = getStorageBytes(plan.operandType);
  int64_t inputBytes = evaluatesInput ? countLoadedBytes(conv.getInput()) : operandBytes;
  SmallVector<Tile> tiles;
  for (Tile tile : wanted) {
    tile = fitTo(tiling, tile, leastSide);
    // Each stage holds a step's worth of every load.
    int64_t stageBytes = plan.depth * (tile.rows * inputBytes + tile.columns * operandBytes);
    int64_t room = tiles.empty() ? leastSharedBytes : largeSharedBytes;
    tile.stages = std::clamp<int64_t>(room / stageBytes, 1, tile.stages);
    auto isAlike = [&](const Tile &x) { return x.rows == tile.rows && x.columns == tile.columns; };
    if (llvm::none_of(tiles, isAlike))
      tiles.push_back(tile);
  }
  return tiles;
}

Tile chooseFinishingTile(const Tiling &tiling) {
  int64_t columns = fitTile(tiling.columns, 1, 64);
  return fitTo(tiling, {std::min(largestTile, 4096 / columns), columns, 4, 1}, 1);
}

Value filterOf(ConvOp conv) {
  return (*conv.getFilter().getOps<tensor::ExtractOp>().begin()).getTensor();
}

bool roundsItsSums(ConvOp conv) {
  Type type = conv.getInputType();
  Value sum = conv.getOutput().getArguments().back();
  while (sum.getType() != type && sum.hasOneUse() &&
         isa<arith::AddFOp, arith::TruncFOp>(*sum.user_begin()))
    sum = sum.user_begin()->getResult(0);
  return sum.getType() == type;
}

SmallVector<int64_t> transformedShapeOf(ConvOp conv, unsigned axis) {
  SmallVector<int64_t> shape = conv.getGeometry().getInputExtents();
  shape[axis] = divideUp(conv.getGeometry().getAxes()[axis].getOutput(), winogradOutputs);
  shape.erase(shape.end() - 2);
  shape.insert(shape.begin(), winogradPoints);
  return shape;
}

int64_t stagedBytesOf(ConvOp conv) {
  return productOf(conv.getGeometry().getInputExtents()) * getStorageBytes(conv.getInputType());
}

int64_t winogradFilterBytesOf(ConvOp conv) { return bytesOf(filterOf(conv)) / 3 * winogradPoints; }

int64_t scratchBytesOf(ConvOp conv) {
  ConvPlan plan = ConvPlan::of(conv);
  int64_t direct =
      (plan.readsDirectly ? 0 : stagedBytesOf(conv)) + partBytesOf(conv, Tiling::Phases::OfTaps);
  if (!plan.winogradAxis)
    return direct;
  SmallVector<int64_t> shape = transformedShapeOf(conv, *plan.winogradAxis);
  int64_t flags = productOf(shape) / shape.back();
  return std::max(direct,
                  2 * productOf(shape) + flags + partBytesOf(conv, Tiling::Phases::OfWinograd));
}

} // namespace faltung::triton
