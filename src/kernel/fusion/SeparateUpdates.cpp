#include "kernel/fusion/SeparateUpdates.h"

#include "kernel/fusion/Overwrites.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// Whether all the reads are of the element that is stored.
bool readOwnElement(ArrayRef<tensor::ExtractOp> reads, memref::StoreOp store) {
  RegionIndices indices(*store->getParentRegion());
  AffineExpr written = indices.addressOf(store.getMemRefType(), store.getIndices());
  return llvm::all_of(reads,
                      [&](tensor::ExtractOp read) { return indices.addressOf(read) == written; });
}

void computeSliceFirst(UpdateOp update, memref::StoreOp store) {
  ValueRange point = update.getBody().getArguments().drop_back();
  auto element = [&](OpBuilder &b, Location, ValueRange indices) {
    IRMapping mapping;
    mapping.map(point, indices);
    for (Operation &op : llvm::make_range(store->getBlock()->begin(), store->getIterator()))
      b.clone(op, mapping);
    return mapping.lookup(store.getValue());
  };
  OpBuilder builder(update);
  auto slice =
      MapOp::create(builder, update.getLoc(),
                    RankedTensorType::get(update.getGrid(), store.getValue().getType()), element);
  builder.setInsertionPoint(store);
  store.getValueMutable().assign(tensor::ExtractOp::create(builder, store.getLoc(), slice, point));
  simplifyRegions(slice);
}

} // namespace

LogicalResult separateUpdates(ModuleOp module) {
  for (UpdateOp update : collectOps<UpdateOp>(module)) {
    memref::StoreOp store = findSliceStore(update);
    if (!store || !store.getMemRef().hasOneUse())
      continue;
    SmallVector<tensor::ExtractOp> reads = collectOps<tensor::ExtractOp>(update);
    llvm::erase_if(reads, [&](auto read) { return read.getTensor() != update.getInits().front(); });
    if (readOwnElement(reads, store)) {
      for (tensor::ExtractOp read : reads) {
        OpBuilder builder(read);
        read.replaceAllUsesWith(
            memref::LoadOp::create(builder, read.getLoc(), store.getMemRef(), read.getIndices())
                .getResult());
      }
    } else {
      computeSliceFirst(update, store);
    }
    simplifyRegions(update);
  }
  return success();
}

} // namespace faltung::kernel
