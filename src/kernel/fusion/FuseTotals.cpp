#include "kernel/fusion/FuseTotals.h"

#include "kernel/fusion/Reads.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The reduction's one read, if it looks at nothing else and does little with it.
tensor::ExtractOp findOnlyRead(ReduceOp reduce) {
  RegionCost cost = costOf(reduce.getBody());
  auto reads = reduce.getBody().getOps<tensor::ExtractOp>();
  bool isSimple = cost.reads == 1 && !cost.hasBranch && !cost.hasLoop && !cost.isExpensive;
  return isSimple && !reads.empty() ? *reads.begin() : nullptr;
}

bool storesChannelsTogether(ConvOp conv, IndexSpace &space) {
  unsigned channel = space.size() - (conv.getGeometry().isDepthwise() ? 2 : 1);
  return llvm::any_of(space.formOf(conv.getResultAddress()).terms, [&](auto &term) {
    return term.scale == 1 && term.digit.source == space.dimension(channel) &&
           term.digit.divisor == 1;
  });
}

/// How a reduction is shared between a convolution's totals and what is left of it.
struct Sharing {
  /// Along each of (y..., group, output channel).
  SmallVector<int64_t> box;
  /// The extents that are still to be reduced.
  SmallVector<int64_t> rest;
  /// The place of a box, by the position of the reduction's result and then an index for each of
  /// `rest`.
  SmallVector<AffineExpr> place;
};

/// `kept` is the position of the reduction's result that each output goes into. Its digits are cut
/// out of the convolution's indices, and the gaps between them are what is reduced.
std::optional<Sharing> share(IndexSpace &space, ArrayRef<int64_t> extents, AffineExpr kept) {
  IndexForm form = space.formOf(kept);
  if (!llvm::all_of(form.terms, [](auto &term) { return isa<AffineDimExpr>(term.digit.source); }))
    return std::nullopt;
  llvm::sort(form.terms, [](auto &a, auto &b) { return a.digit.divisor < b.digit.divisor; });
  MLIRContext *context = kept.getContext();
  Sharing sharing;
  for (auto [index, extent] : llvm::enumerate(extents)) {
    auto digits = llvm::filter_to_vector(
        form.terms, [&](auto &term) { return term.digit.source == space.dimension(index); });
    // An axis is summed whole or not at all, so that a target may cut it anywhere.
    int64_t box = digits.empty() && index + 2 < extents.size() ? extent : 1;
    AffineExpr place = space.constant(0);
    int64_t covered = box;
    auto reduceUpTo = [&](int64_t end) {
      if (end > covered) {
        sharing.rest.push_back(end / covered);
        place = place + getAffineDimExpr(sharing.rest.size(), context) * covered;
      }
      return end % covered == 0;
    };
    for (const auto &[digit, scale] : digits) {
      if (!reduceUpTo(digit.divisor))
        return std::nullopt;
      int64_t base = space.rangeOf(digit).most + 1;
      place = place + getAffineDimExpr(0, context).floorDiv(scale) % base * digit.divisor;
      covered = digit.divisor * base;
    }
    if (!reduceUpTo(extent))
      return std::nullopt;
    sharing.box.push_back(box);
    sharing.place.push_back(place);
  }
  return sharing;
}

/// `point` has the reduction's indices for each output.
ConvOp addTotals(ConvOp conv, ReduceOp reduce, ArrayRef<AffineExpr> point, ArrayRef<int64_t> box) {
  Operation *yield = conv.getOutput().front().getTerminator();
  OpBuilder builder(yield);
  SmallVector<Value> indices =
      applyIndices(builder, reduce.getLoc(), point, conv.getOutput().getArguments().drop_back());
  yield->insertOperands(1, cloneRegion(builder, reduce.getBody(), indices));
  for (auto read : llvm::make_early_inc_range(conv.getOutput().getOps<tensor::ExtractOp>())) {
    if (read.getTensor() == conv.getResult()) {
      read.replaceAllUsesWith(yield->getOperand(0));
      read.erase();
    }
  }
  conv.setKindsAttr(reduce.getKindsAttr());
  conv.setBox(box);

  SmallVector<Type> types = {conv.getType()};
  for (Type type : reduce.getResultTypes())
    types.push_back(RankedTensorType::get(conv.countBoxes(), getElementTypeOrSelf(type)));
  builder.setInsertionPoint(conv);
  auto wider = ConvOp::create(builder, conv.getLoc(), types, conv->getOperands(), conv->getAttrs());
  for (auto [to, from] : llvm::zip_equal(wider->getRegions(), conv->getRegions()))
    to.takeBody(from);
  conv.getResult().replaceAllUsesWith(wider.getResult());
  conv.erase();
  simplifyRegions(wider);
  return wider;
}

void readTotals(ReduceOp reduce, ConvOp conv, const Sharing &sharing) {
  OpBuilder builder(reduce);
  IndexSpace space(reduce.getContext(), reduce.getShape());
  SmallVector<AffineExpr> dimensions = {space.linearize(
      builder.getMultiDimIdentityMap(space.size()).getResults(), reduce.getShape())};
  for (int64_t extent : sharing.rest)
    dimensions.push_back(space.addDimension(Interval::below(extent)));
  auto place = llvm::map_to_vector(sharing.place, [&](AffineExpr index) {
    return space.simplify(index.replaceDims(dimensions));
  });
  auto read = [&](OpBuilder &b, Location loc, Value total, ValueRange point) -> Value {
    return tensor::ExtractOp::create(b, loc, total, applyIndices(b, loc, place, point));
  };
  if (sharing.rest.empty()) {
    for (auto [result, total] : llvm::zip_equal(reduce.getResults(), conv.getTotals())) {
      auto map = MapOp::create(
          builder, reduce.getLoc(), cast<RankedTensorType>(result.getType()),
          [&](OpBuilder &b, Location loc, ValueRange point) { return read(b, loc, total, point); });
      result.replaceAllUsesWith(map);
      for (Operation *user : llvm::to_vector(map->getUsers()))
        if (isa<tensor::ExtractOp>(user) && getScalarRegion(user))
          inlineRead(cast<tensor::ExtractOp>(user), map);
    }
  } else {
    reduce.replaceAllUsesWith(
        ReduceOp::create(builder, reduce.getLoc(), reduce.getResultTypes(), reduce.getCombiners(),
                         sharing.rest, [&](OpBuilder &b, Location loc, ValueRange point) {
                           return llvm::map_to_vector(conv.getTotals(), [&](Value total) {
                             return read(b, loc, total, point);
                           });
                         }));
  }
  reduce.erase();
}

/// Whether it changed anything.
bool fuseInto(ReduceOp reduce, int64_t leastPositions) {
  tensor::ExtractOp read = findOnlyRead(reduce);
  auto conv = read ? read.getTensor().getDefiningOp<ConvOp>() : nullptr;
  if (!conv || conv->getBlock() != reduce->getBlock() || conv.getDestination() || conv.getPlan() ||
      !conv.getTotals().empty())
    return false;
  SmallVector<int64_t> extents = conv.getGeometry().getOutputExtents();
  IndexSpace space(conv.getContext(), extents);
  std::optional<SmallVector<AffineExpr>> point =
      invertRead({&reduce.getBody(), {read}}, conv.getResultAddress());
  if (!point || !storesChannelsTogether(conv, space))
    return false;
  ArrayRef<int64_t> shape = reduce.getShape();
  std::optional<Sharing> sharing =
      share(space, extents, space.linearize(ArrayRef(*point).take_front(shape.size()), shape));
  if (!sharing || productOf(sharing->box) < leastPositions)
    return false;
  readTotals(reduce, addTotals(conv, reduce, *point, sharing->box), *sharing);
  return true;
}

} // namespace

LogicalResult fuseTotals(ModuleOp module, const Policy &policy) {
  bool hasChanged = false;
  for (ReduceOp reduce : collectOps<ReduceOp>(module))
    hasChanged |= fuseInto(reduce, policy.fusion.minTotalledPositions);
  if (hasChanged)
    simplifyKernels(module);
  return success();
}

} // namespace faltung::kernel
