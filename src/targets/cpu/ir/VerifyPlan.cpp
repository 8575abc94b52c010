// What the generators assume of a plan. Whether it is a good one is the planner's matter.
#include "support/Integers.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/FilterGeometry.h"
#include "targets/cpu/planning/ScratchRoom.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// The code for a register tile is written out, so its size is bounded.
constexpr int64_t maxWrittenOut = 32;
constexpr int64_t maxLanes = 16;

/// Reports the first rule that is broken.
class PlanVerifier {
public:
  PlanVerifier(Operation *op, GeometryAttr geometry, const ConvPlan &plan)
      : op(op), geometry(geometry), plan(plan) {}

  LogicalResult verify(ShapedType packed) {
    checkAlgorithm();
    checkTiles();
    checkRegisters();
    checkChannelBlocks();
    checkFlags();
    checkSparseTile();
    checkStrassen();
    checkPairedChannels(packed.getElementType());
    // Only now is it safe to derive sizes.
    if (isBroken)
      return failure();
    checkBlocks();
    if (isBroken)
      return failure();
    ConvLayout layout(geometry, plan);
    require(layout.inputBlocks == 1 || is(Algorithm::Winograd) ||
                (layout.phases == 1 && !plan.writesFromRegisters),
            "a dilated input and writes_from_registers need one block of input channels");
    require(!plan.transformsFilterLate || layout.filters == layout.groups,
            "transforms_filter_late takes no dilated input");
    require(!plan.readsFilterInPlace ||
                (plan.transformsFilterLate && layout.inputChannels % plan.lanes == 0 &&
                 layout.outputChannels % plan.columns == 0),
            "reads_filter_in_place needs transforms_filter_late, whole vectors and whole panels");
    ConvPlan usual = plan.forUsualBlock();
    require(ScratchRoom(ConvLayout(geometry, usual)).holds(layout),
            "its block does not fit the room of its usual block");
    checkPacked(layout, packed);
    checkFilterRegion();
    if (auto conv = dyn_cast<ConvOp>(op))
      checkConv(layout, conv, packed);
    return failure(isBroken);
  }

private:
  template <typename... Parts>
  void require(bool holds, Parts &&...parts) {
    if (!holds && !std::exchange(isBroken, true))
      (op->emitOpError("cannot follow its plan: ") << ... << parts);
  }

  bool is(Algorithm algorithm) const { return plan.algorithm == algorithm; }

  void checkAlgorithm() {
    require(geometry.isDepthwise() == (is(Algorithm::Depthwise) || is(Algorithm::Sliding)),
            "the depthwise and the sliding algorithm, and no other, are for groups of one channel");
    if (is(Algorithm::Sliding))
      for (AxisAttr axis : geometry.getAxes())
        require(axis.getInputDilation() == 1, "the sliding algorithm takes no dilated input");
  }

  void checkTiles() {
    size_t axes = geometry.getAxes().size();
    require(plan.tile.size() == axes && plan.block.size() == axes,
            "tile and block need a size for each of the ", axes, " axes");
    require(plan.usualBlock.empty() || plan.usualBlock.size() == axes,
            "usual_block needs a size for each of the ", axes, " axes");
    require(plan.pattern.empty() || (plan.pattern.size() == axes && is(Algorithm::Winograd)),
            "pattern is for winograd, and needs one for each of the ", axes, " axes");
    bool hasTile = llvm::any_of(plan.tile, [](int64_t n) { return n > 1; });
    require(is(Algorithm::Winograd) == hasTile ||
                (plan.transformsFilterLate && isa<PackFilterOp>(op)),
            "the winograd algorithm, and no other, has a tile of more than one output");
    for (auto [axis, tile] : llvm::zip(geometry.getAxes(), plan.tile)) {
      require(tile == 1 || TileScheme::find(axis, tile), "winograd has no tile of ", tile, " for ",
              axis);
      require(tile > 1 || !hasTile || axis.getInputDilation() == 1,
              "winograd needs a tile where the input is dilated, as in ", axis);
    }
  }

  void checkRegisters() {
    require(plan.lanes >= 2 && plan.lanes <= maxLanes && llvm::isPowerOf2_64(plan.lanes),
            "lanes must be a power of two from 2 to ", maxLanes, ", not ", plan.lanes);
    int64_t vectors = is(Algorithm::InnerProduct) ? plan.outputBlock : plan.columns / plan.lanes;
    require(std::max({plan.rows, plan.directRows, plan.unroll, vectors}) <= maxWrittenOut,
            "rows, direct_rows, unroll and the vectors of a row are at most ", maxWrittenOut);
    if (is(Algorithm::InnerProduct))
      require(plan.columns == 1, "an inner product has one column");
    else if (is(Algorithm::Sliding))
      require(plan.columns == plan.lanes, "the sliding algorithm has as many columns as lanes");
    else
      require(plan.columns % plan.lanes == 0, "columns must be a multiple of lanes");
  }

  void checkChannelBlocks() {
    int64_t inputs = geometry.getInputChannels();
    int64_t outputs = geometry.isDepthwise() ? geometry.getGroups() : geometry.getOutputChannels();
    if (isBroken)
      return;
    bool needsWholeVectors = is(Algorithm::Winograd) || is(Algorithm::InnerProduct);
    int64_t most = geometry.isDepthwise() ? 1 : roundUp(inputs, plan.lanes);
    require(plan.inputBlock <= most, "input_block is more than ", most);
    require(plan.inputBlock % plan.lanes == 0 || (plan.inputBlock == inputs && !needsWholeVectors),
            "input_block must be a multiple of lanes");
    most = roundUp(outputs, std::max(plan.columns, plan.sparseColumns));
    // A filter is packed without regard to the width of the rows that skip zeros.
    require(plan.outputBlock <= most || (plan.skipsZeros() && isa<PackFilterOp>(op)),
            "output_block is more than ", most);
    require(plan.outputBlock % plan.columns == 0, "output_block must be a multiple of columns");
    require(!is(Algorithm::InnerProduct) || plan.outputBlock == outputs,
            "an inner product has one block of output channels");
    require(plan.inputBlock % plan.unroll == 0 && inputs % plan.unroll == 0,
            "unroll must divide input_block and the input channels");
  }

  void checkFlags() {
    require(is(Algorithm::Winograd) ||
                (!plan.transformsFilterLate && !plan.streamsScratch && plan.directRows == 1),
            "transforms_filter_late, streams_scratch and direct_rows are for winograd");
    require(is(Algorithm::Direct) || is(Algorithm::Winograd) || plan.uncachedFrom == 1,
            "uncached_from is for direct and winograd");
    require(is(Algorithm::Direct) ||
                (!plan.readsInPlace && !plan.hasPlanarPatch && !plan.writesFromRegisters),
            "reads_in_place, planar_patch and writes_from_registers are for direct");
    require(is(Algorithm::Direct) || is(Algorithm::Winograd) || is(Algorithm::Strassen) ||
                plan.unroll == 1,
            "unroll is for direct, winograd and strassen");
    require(plan.shortRows == 1 || (plan.shortRows < plan.rows && !is(Algorithm::Sliding)),
            "short_rows must be below rows, and is not for the sliding algorithm");
    require(!plan.looksAhead || is(Algorithm::Winograd) ||
                (is(Algorithm::Direct) && !plan.skipsZeros()),
            "looks_ahead is for winograd, and for direct without sparse_columns");
    require(!plan.finishesRows ||
                (plan.writesFromRegisters && !plan.pairsChannels && !plan.streamsFilter),
            "finishes_rows needs writes_from_registers, without pairs_channels and streams_filter");
    require(!plan.ownsResults || plan.hasResultsInRegisters(),
            "owns_results is for writes_from_registers and the sliding algorithm");
    require(!plan.readsInPlace || !plan.hasPlanarPatch, "reads_in_place leaves no planar_patch");
    if (plan.hasPlanarPatch)
      for (AxisAttr axis : geometry.getAxes())
        require(axis.getWindowDilation() == 1 && axis.getStride() <= axis.getWindow(),
                "planar_patch needs windows that leave no gaps, unlike ", axis);
  }

  void checkSparseTile() {
    require(plan.skipsZeros() == (plan.sparseDepth > 1),
            "sparse_columns and sparse_depth go together");
    if (!plan.skipsZeros() || isBroken)
      return;
    require(is(Algorithm::Direct) && !plan.hasPlanarPatch && !plan.writesFromRegisters,
            "sparse_columns is for direct, without planar_patch and writes_from_registers");
    require(plan.sparseColumns % plan.columns == 0 && plan.outputBlock % plan.sparseColumns == 0 &&
                plan.sparseColumns <= maxWrittenOut * plan.lanes,
            "sparse_columns must be up to ", maxWrittenOut,
            " vectors in whole panels, and divide output_block");
    require(plan.sparseDepth <= maxSparseDepth && plan.inputBlock % plan.sparseDepth == 0 &&
                geometry.getInputChannels() % plan.sparseDepth == 0,
            "sparse_depth must be at most ", maxSparseDepth,
            ", and divide input_block and the input channels");
  }

  void checkStrassen() {
    if (!is(Algorithm::Strassen) || isBroken)
      return;
    require(isPointwise(geometry), "strassen needs one tap and no padding");
    require(2 * plan.inputBlock == geometry.getInputChannels(),
            "strassen's input_block is half the input channels");
    require(plan.outputBlock % plan.getPanelWidth() == 0 &&
                geometry.getOutputChannels() % plan.getPanelWidth() == 0,
            "strassen needs whole pairs of panels in output_block and the output channels");
  }

  void checkPairedChannels(Type weights) {
    if (!plan.pairsChannels)
      return;
    require(is(Algorithm::Direct) && !plan.hasPlanarPatch && !plan.skipsZeros(),
            "pairs_channels is for direct, without planar_patch and sparse_columns");
    require(weights.isBF16(), "pairs_channels is for bf16, not for ", weights);
    require(geometry.getInputChannels() % 2 == 0 && plan.unroll % 2 == 0,
            "pairs_channels needs even input channels and an even unroll");
  }

  void checkBlocks() {
    for (auto [position, axis, tile, block] :
         llvm::enumerate(geometry.getAxes(), plan.tile, plan.block)) {
      int64_t run = is(Algorithm::Sliding) && position + 1 == plan.block.size() ? plan.rows : 1;
      int64_t most = roundUp(AxisLayout(axis, tile, 1).steps, run);
      require(block <= most, "the block of axis ", position, " is more than ", most);
      require(block % run == 0, "the last block of the sliding algorithm is a multiple of rows");
    }
  }

  void checkPacked(const ConvLayout &layout, ShapedType packed) {
    Type type = packed.getElementType();
    require(type.isF32() || !(is(Algorithm::Winograd) || is(Algorithm::Strassen)),
            stringifyAlgorithm(plan.algorithm), " sums in f32, not in ", type);
    require(type.isF32() || isHalfFloat(type) || !plan.skipsZeros(),
            "sparse_columns is for sums in f32, not in ", type);
    require(type.isF32() || type.isF64() || isHalfFloat(type) || type.isSignlessInteger(32) ||
                type.isSignlessInteger(64),
            "a filter is not packed as ", type);
    require(packed.getShape() == ArrayRef(layout.storedElements), "the packed filter has ",
            layout.storedElements, " elements in one axis, unlike ", packed);
  }

  void checkFilterRegion() {
    auto conv = dyn_cast<ConvOp>(op);
    Region &region = conv ? conv.getFilter() : cast<PackFilterOp>(op).getFilter();
    require(!conv || region.empty() != plan.readsFilterInPlace,
            "a convolution keeps its filter region with reads_filter_in_place, and only then");
    require(
        !plan.readsFilterInPlace || region.empty() || hasPlainFilter(region, geometry),
        "reads_filter_in_place needs a filter of floats by output channel, input channel and tap");
  }

  void checkConv(const ConvLayout &layout, ConvOp conv, ShapedType packed) {
    Type type = packed.getElementType();
    require((isHalfFloat(type) ? Float32Type::get(type.getContext()) : type) == conv.getSumType(),
            "the packed filter has the sum's type ", conv.getSumType(), ", unlike ", packed);
    if (auto pack = conv.getPacked().getDefiningOp<PackFilterOp>()) {
      auto other = dyn_cast<PlanAttr>(pack.getPlan());
      SmallVector<int64_t, 4> tile = plan.forPacking().tile;
      require(other && other.getPlan().forPacking() == plan.forPacking() &&
                  getFilterGeometry(pack.getGeometry(), tile) == getFilterGeometry(geometry, tile),
              "its filter was packed for another plan or geometry");
    }
    require(!plan.pairsChannels || canPairChannels(conv), "pairs_channels needs an input of bf16");
    require(
        !plan.readsInPlace || (hasPlainInput(conv) && plan.pairsChannels == canPairChannels(conv)),
        "reads_in_place needs an input of the products' type, channels last and with no padding");
    require(plan.pattern.empty() || plan.pattern == findPatterns(conv),
            "its input does not have the patterns [", ArrayRef(plan.pattern), "]");
    if (!conv.getBox())
      return;
    SmallVector<int64_t> task = layout.getTaskBox();
    require(llvm::equal(*conv.getBox(), task,
                        [](int64_t size, int64_t whole) { return size == 1 || size == whole; }),
            "the box of its totals must be 1 or the task's along each index, and a task has [",
            task, "]");
  }

  Operation *op;
  GeometryAttr geometry;
  const ConvPlan &plan;
  bool isBroken = false;
};

} // namespace

LogicalResult PlanAttr::verifyUse(Operation *op) const {
  if (auto pack = dyn_cast<PackFilterOp>(op))
    return PlanVerifier(op, pack.getGeometry(), getPlan()).verify(pack.getType());
  auto conv = cast<ConvOp>(op);
  return PlanVerifier(op, conv.getGeometry(), getPlan()).verify(conv.getPacked().getType());
}

} // namespace faltung::cpu
