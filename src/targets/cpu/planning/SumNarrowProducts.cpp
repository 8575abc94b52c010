#include "targets/cpu/planning/SumNarrowProducts.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/OrientProducts.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/LoopOrder.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

using namespace kernel;

/// Each takes a register or two.
constexpr int64_t maxNarrowExtent = 16;
/// A shorter run of the large operand does not fill vectors.
constexpr int64_t minRunLength = 8;
/// Otherwise neither operand is much larger than the other.
constexpr int64_t minWideRatio = 32;
/// With a smaller operand, a product is not worth a second kernel.
constexpr int64_t minLargeElements = 1 << 16;

bool isContiguousAlong(Region &region, unsigned index) {
  return llvm::any_of(findLoops(region), [&](const IndexLoop &loop) {
    return loop.index == index && loop.scale == 1 && loop.readStride == 1 &&
           loop.extent >= minRunLength;
  });
}

/// A product in which either the rows or the output channels are *narrow*, and the others *wide*.
class NarrowProduct {
public:
  NarrowProduct(ConvOp conv, bool hasFewRows)
      : conv(conv), geometry(conv.getGeometry()), hasFewRows(hasFewRows), builder(conv),
        narrow(geometry.getOutputChannels()), wide(geometry.getAxes().front().getOutput()) {
    if (hasFewRows)
      std::swap(narrow, wide);
  }

  bool isBetterAsSums() {
    if (narrow > maxNarrowExtent ||
        productOf({geometry.getGroups(), wide, geometry.getInputChannels()}) < minLargeElements)
      return false;
    Region &large = hasFewRows ? conv.getFilter() : conv.getInput();
    if (wide >= minWideRatio * narrow && isContiguousAlong(large, hasFewRows ? 3 : 0))
      return true;
    // Along the summed channels, each sum ends by combining its lanes.
    return narrow == 1 && isContiguousAlong(large, 2);
  }

  void replace() {
    IndexSpace space(conv.getContext(), geometry.getOutputExtents());
    ArrayRef<int64_t> shape = conv.getType().getShape();
    IndexSpace resultSpace(conv.getContext(), shape);
    std::optional<SmallVector<AffineExpr>> place = invertAddress(
        space, conv.getResultAddress(), geometry.getOutputExtents(),
        resultSpace.linearize(builder.getMultiDimIdentityMap(shape.size()).getResults(), shape));
    if (!place)
      return;
    ReduceOp sums = createSums();
    auto element = [&](OpBuilder &b, Location loc, ValueRange point) {
      SmallVector<Value> arguments = applyIndices(b, loc, *place, point);
      Value row = arguments[0], group = arguments[1], channel = arguments[2];
      arguments.push_back(pick(b, sums.getResults(), 0, hasFewRows ? row : channel,
                               {group, hasFewRows ? channel : row}));
      return cloneRegion(b, conv.getOutput(), arguments).front();
    };
    auto map = MapOp::create(builder, conv.getLoc(), conv.getType(), element);
    conv.getResult().replaceAllUsesWith(map);
    conv.erase();
    simplifyRegions(map);
  }

private:
  /// An element of the input or the filter, at `own` along its rows or output channels.
  Value readFactor(OpBuilder &b, bool isInput, Value own, Value group, Value channel) {
    Value tap = arith::ConstantIndexOp::create(b, conv.getLoc(), 0);
    Value value = isInput ? cloneRegion(b, conv.getInput(), {own, group, channel}).front()
                          : cloneRegion(b, conv.getFilter(), {tap, group, channel, own}).front();
    if (value.getType() == conv.getSumType())
      return value;
    return arith::ExtFOp::create(b, conv.getLoc(), conv.getSumType(), value);
  }

  ReduceOp createSums() {
    int64_t groups = geometry.getGroups(), channels = geometry.getInputChannels();
    // Stored, the small operand is computed once.
    auto factors =
        MapOp::create(builder, conv.getLoc(),
                      RankedTensorType::get({groups, channels, narrow}, conv.getSumType()),
                      [&](OpBuilder &b, Location, ValueRange point) {
                        return readFactor(b, hasFewRows, point[2], point[0], point[1]);
                      });
    auto terms = [&](OpBuilder &b, Location loc, ValueRange point) {
      Value large = readFactor(b, !hasFewRows, point[1], point[0], point[2]);
      return llvm::map_to_vector(llvm::seq(narrow), [&](int64_t own) -> Value {
        Value index = arith::ConstantIndexOp::create(b, loc, own);
        Value small =
            tensor::ExtractOp::create(b, loc, factors, ValueRange{point[0], point[2], index});
        return arith::MulFOp::create(b, loc, large, small);
      });
    };
    SmallVector<Type> types(narrow, RankedTensorType::get({groups, wide}, conv.getSumType()));
    SmallVector<arith::AtomicRMWKind> kinds(narrow, arith::AtomicRMWKind::addf);
    auto sums = ReduceOp::create(builder, conv.getLoc(), types, kinds, ArrayRef(channels), terms);
    sums->setDiscardableAttr(flopsAttributeName, builder.getI64IntegerAttr(productOf(
                                                     {2, groups, channels, narrow, wide})));
    simplifyRegions(factors);
    if (wide == 1) {
      for (Operation *read : llvm::to_vector(factors->getUsers()))
        inlineRead(cast<tensor::ExtractOp>(read), factors);
      factors.erase();
    }
    simplifyRegions(sums);
    return sums;
  }

  /// Reads the one of `sums` that `index` names. They start at `first`.
  Value pick(OpBuilder &b, ValueRange sums, int64_t first, Value index, ValueRange place) {
    Location loc = conv.getLoc();
    if (sums.size() == 1)
      return tensor::ExtractOp::create(b, loc, sums.front(), place);
    auto half = static_cast<int64_t>(sums.size() / 2);
    auto branch = [&](ValueRange part, int64_t start) {
      return [=, this](OpBuilder &inner, Location) {
        scf::YieldOp::create(inner, loc, pick(inner, part, start, index, place));
      };
    };
    Value isLow = arith::CmpIOp::create(b, loc, arith::CmpIPredicate::slt, index,
                                        arith::ConstantIndexOp::create(b, loc, first + half));
    return scf::IfOp::create(b, loc, isLow, branch(sums.take_front(half), first),
                             branch(sums.drop_front(half), first + half))
        .getResult(0);
  }

  ConvOp conv;
  GeometryAttr geometry;
  bool hasFewRows;
  OpBuilder builder;
  int64_t narrow;
  int64_t wide;
};

bool isPlainProduct(ConvOp conv) {
  if (conv.getPlan() || conv.getDestination() || !conv.getTotals().empty())
    return false;
  ArrayRef<AxisAttr> axes = conv.getGeometry().getAxes();
  Type filter = conv.getFilter().front().getTerminator()->getOperand(0).getType();
  return axes.size() == 1 && axes.front().isPointwise() && isa<FloatType>(conv.getInputType()) &&
         isa<FloatType>(filter);
}

} // namespace

LogicalResult sumNarrowProducts(ModuleOp module) {
  if (module->hasAttr("cpu.method"))
    return success();
  graph::WeightAnalysis weights(module);
  SmallVector<NarrowProduct> found;
  module.walk([&](ConvOp conv) {
    if (!isPlainProduct(conv))
      return;
    bool isPackedOnce =
        weights.readsOnlyWeights(conv.getFilter()) || findInvariantScope(conv.getFilter()) != conv;
    if (NarrowProduct fewChannels(conv, false); fewChannels.isBetterAsSums())
      found.push_back(fewChannels);
    else if (NarrowProduct fewRows(conv, true); !isPackedOnce && fewRows.isBetterAsSums())
      found.push_back(fewRows);
  });
  for (NarrowProduct &product : found)
    product.replace();
  return success();
}

} // namespace faltung::cpu
