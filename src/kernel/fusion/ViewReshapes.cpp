#include "kernel/fusion/ViewReshapes.h"

#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

using namespace mlir;

namespace faltung::kernel {

LogicalResult viewReshapes(ModuleOp module) {
  for (MapOp map : collectOps<MapOp>(module)) {
    Block &body = map.getBody().front();
    auto read = body.getTerminator()->getOperand(0).getDefiningOp<tensor::ExtractOp>();
    if (!read || read.getTensor().getType().getNumElements() != map.getType().getNumElements())
      continue;
    RegionIndices indices(map.getBody());
    auto own = llvm::map_to_vector(body.getArguments(), [&](Value v) { return indices.exprOf(v); });
    if (indices.addressOf(read) != indices.getSpace().linearize(own, map.getType().getShape()))
      continue;
    OpBuilder builder(map);
    map.replaceAllUsesWith(
        ViewOp::create(builder, map.getLoc(), map.getType(), read.getTensor()).getResult());
    map.erase();
  }
  return success();
}

} // namespace faltung::kernel
