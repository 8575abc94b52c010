#include "kernel/fusion/FuseUpdates.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/Overwrites.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"
#include "support/Integers.h"
#include "support/Invariant.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// An update that copies all of a tensor, in order, into a slice of its init.
struct SliceCopy {
  UpdateOp update;
  memref::StoreOp store;
  /// The indices of the grid.
  SmallVector<Value> point;
  SmallVector<int64_t> shape;
};

std::optional<SliceCopy> findSliceCopy(tensor::ExtractOp read) {
  auto update = read->getParentOfType<UpdateOp>();
  memref::StoreOp store = update ? findSliceStore(update) : nullptr;
  if (!store || !store.getMemRef().hasOneUse() || store.getValue() != read.getResult())
    return std::nullopt;

  SliceCopy copy{update, store, ValueRange(update.getBody().getArguments().drop_back()), {}};
  RegionIndices indices(update.getBody());
  IndexSpace &space = indices.getSpace();
  auto point = llvm::map_to_vector(copy.point, [&](Value index) { return indices.exprOf(index); });
  ArrayRef<int64_t> extents = update.getGrid();
  AffineExpr position = space.linearize(point, extents);
  if (indices.addressOf(read) != position || llvm::is_contained(extents, 0) ||
      productOf(extents) != read.getTensor().getType().getNumElements())
    return std::nullopt;

  // Each index of the store is one of the point's, or none, plus a start that is the same for all.
  SmallVector<AffineExpr> inSlice;
  for (Value index : store.getIndices()) {
    IndexForm form = space.formOf(indices.exprOf(index));
    llvm::erase_if(form.terms, [&](auto &term) { return isFixed(indices, term.digit); });
    inSlice.push_back(space.exprOf({form.terms, 0}));
    if (inSlice.back() != 0 && !llvm::is_contained(point, inSlice.back()))
      return std::nullopt;
    copy.shape.push_back(space.rangeOf(inSlice.back()).most + 1);
  }
  if (space.linearize(inSlice, copy.shape) != position)
    return std::nullopt;
  return copy;
}

/// The convolution moves down to the update. If it then read the destination, or a tensor that an
/// op in between overwrites, that would need a copy. So only scalars and the destination are made
/// there.
bool movesAtNoCost(ConvOp conv, UpdateOp update) {
  Value destination = findViewed(update.getInits().front());
  auto isHarmless = [&](Operation &op) {
    auto map = dyn_cast<MapOp>(op);
    return isa<arith::ConstantOp, ViewOp>(op) ||
           (map && (map.getResult() == destination || map.getType().getNumElements() == 1));
  };
  auto isOther = [&](Value tensor) { return findViewed(tensor) != destination; };
  return conv->getBlock() == update->getBlock() &&
         std::all_of(std::next(conv->getIterator()), update->getIterator(), isHarmless) &&
         llvm::all_of(conv->getRegions(),
                      [&](Region &region) { return readsOnly(region, isOther); });
}

/// The digit of (y..., group, output channel) along which elements are neighbours.
std::optional<Digit> findContiguousDigit(IndexSpace &space, AffineExpr address) {
  for (const auto &[digit, scale] : space.formOf(address).terms)
    if (scale == 1)
      return digit;
  return std::nullopt;
}

void writeIntoSlice(ConvOp conv, SliceCopy &copy, ArrayRef<AffineExpr> place) {
  OpBuilder builder(conv.getContext());
  builder.createBlock(&conv.getStart());
  Location loc = copy.update.getLoc();
  IRMapping atCorner;
  for (Value index : copy.point)
    atCorner.map(index, arith::ConstantIndexOp::create(builder, loc, 0).getResult());
  YieldOp::create(builder, loc, llvm::map_to_vector(copy.store.getIndices(), [&](Value index) {
                    return cloneExpression(builder, index, atCorner);
                  }));

  Value destination = copy.update.getInits().front();
  conv->moveBefore(copy.update);
  copy.update.getResult(0).replaceAllUsesWith(conv.getResult());
  copy.update.erase();
  conv.getDestinationMutable().assign(destination);
  conv.getResult().setType(cast<RankedTensorType>(destination.getType()));
  conv.setResultMap(AffineMap::get(conv.getResultMap().getNumDims(), 0, place, conv.getContext()));
  invariant(conv.getSliceShape() == copy.shape, "the result map fills the slice that was updated");
  simplifyRegions(conv);
}

} // namespace

LogicalResult fuseUpdates(ModuleOp module) {
  graph::WeightAnalysis weights(module);
  for (ConvOp conv : collectOps<ConvOp>(module)) {
    if (conv.getDestination() || !conv->hasOneUse() || weights.isWeight(conv.getResult()))
      continue;
    auto read = dyn_cast<tensor::ExtractOp>(*conv->user_begin());
    std::optional<SliceCopy> copy =
        read && read.getTensor() == conv.getResult() ? findSliceCopy(read) : std::nullopt;
    if (!copy || !movesAtNoCost(conv, copy->update))
      continue;
    IndexSpace space(conv.getContext(), conv.getGeometry().getOutputExtents());
    SmallVector<AffineExpr> place = space.delinearize(conv.getResultAddress(), copy->shape);
    AffineExpr address = space.linearize(place, copy->store.getMemRefType().getShape());
    if (findContiguousDigit(space, address) == findContiguousDigit(space, conv.getResultAddress()))
      writeIntoSlice(conv, *copy, place);
  }
  return success();
}

} // namespace faltung::kernel
