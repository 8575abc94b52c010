#include "targets/cpu/opening/LoopNest.h"

#include "kernel/indexing/RegionIndices.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {

SmallVector<int64_t> LoopNest::getExtents() const {
  size_t inner = std::min(joined, loops.size());
  SmallVector<int64_t> extents = extentsOf(ArrayRef(loops).drop_back(inner));
  extents.push_back(productOf(extentsOf(ArrayRef(loops).take_back(inner))));
  return extents;
}

void LoopNest::addIndices(IndexSpace &space, ArrayRef<AffineExpr> point,
                          MutableArrayRef<AffineExpr> indices) const {
  SmallVector<AffineExpr> values(point.drop_back());
  llvm::append_range(values,
                     space.delinearize(point.back(), extentsOf(ArrayRef(loops).take_back(joined))));
  for (auto [loop, value] : llvm::zip_equal(loops, values))
    indices[loop.index] = indices[loop.index] + value * loop.scale;
}

void LoopNest::joinInnerLoops(Region &region, bool acrossTests) {
  RegionIndices indices(region);
  IndexSpace &space = indices.getSpace();
  SmallVector<AffineExpr> used;
  region.walk([&](Operation *op) {
    if (auto read = dyn_cast<tensor::ExtractOp>(op))
      used.push_back(indices.addressOf(read));
    else if (auto load = dyn_cast<memref::LoadOp>(op))
      used.push_back(indices.addressOf(load.getMemRefType(), load.getIndices()));
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      used.push_back(indices.addressOf(store.getMemRefType(), store.getIndices()));
    else if (!isa<affine::AffineApplyOp>(op) && !(acrossTests && isa<arith::CmpIOp>(op)))
      for (Value operand : op->getOperands())
        if (operand.getType().isIndex())
          used.push_back(indices.exprOf(operand));
  });
  auto strideAlong = [&](AffineExpr expr, const IndexLoop &loop) -> std::optional<int64_t> {
    std::optional<int64_t> stride = space.strideOf(expr, space.dimension(loop.index));
    return stride ? std::optional(*stride * loop.scale) : std::nullopt;
  };
  while (joined < loops.size()) {
    const IndexLoop &inner = loops[loops.size() - joined];
    const IndexLoop &outer = loops[loops.size() - joined - 1];
    auto continues = [&](AffineExpr expr) {
      std::optional<int64_t> stride = strideAlong(expr, inner);
      return stride && strideAlong(expr, outer) == *stride * inner.extent;
    };
    if (!llvm::all_of(used, continues))
      return;
    ++joined;
  }
}

} // namespace faltung::cpu
