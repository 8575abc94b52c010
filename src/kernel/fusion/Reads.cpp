#include "kernel/fusion/Reads.h"

#include "graph/ArgumentTypes.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace faltung::kernel {

tensor::ExtractOp ReadSite::merge() {
  for (tensor::ExtractOp other : llvm::drop_begin(reads)) {
    other.replaceAllUsesWith(reads.front().getResult());
    other.erase();
  }
  reads.truncate(1);
  return reads.front();
}

std::optional<SmallVector<ReadSite>> findReadSites(Value tensor, size_t limit) {
  SmallVector<ReadSite> sites;
  for (Operation *user : tensor.getUsers()) {
    auto read = dyn_cast<tensor::ExtractOp>(user);
    Region *region = read ? getScalarRegion(read) : nullptr;
    if (!region || region->getParentOp()->getBlock() != tensor.getParentBlock())
      return std::nullopt;
    auto *site = llvm::find_if(sites, [&](ReadSite &other) {
      if (other.reads.front()->getBlock() != read->getBlock())
        return false;
      RegionIndices indices(*region);
      return indices.addressOf(other.reads.front()) == indices.addressOf(read);
    });
    if (site == sites.end()) {
      if (sites.size() == limit)
        return std::nullopt;
      sites.push_back({region, {read}});
    } else {
      bool isFirst = read->isBeforeInBlock(site->reads.front());
      site->reads.insert(isFirst ? site->reads.begin() : site->reads.end(), read);
    }
  }
  return sites;
}

std::optional<SmallVector<AffineExpr>> invertRead(const ReadSite &site, AffineExpr position) {
  RegionIndices indices(*site.region);
  tensor::ExtractOp read = site.reads.front();
  if (!site.isUnconditional() ||
      productOf(indices.getExtents()) != read.getTensor().getType().getNumElements())
    return std::nullopt;
  return invertAddress(indices.getSpace(), indices.addressOf(read), indices.getExtents(), position);
}

WeightAnalysis::WeightAnalysis(Operation *root) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      for (BlockArgument argument : function.getArguments()) {
        auto type = function.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                          graph::argumentTypeAttributeName);
        if (type && type != "input")
          weights.insert(argument);
      }
    }
    if (!isKernelOp(op) && !isa<ViewOp, arith::ConstantOp>(op))
      return WalkResult::advance();
    if (llvm::all_of(op->getOperands(), [&](Value operand) { return isWeight(operand); }) &&
        llvm::all_of(op->getRegions(), [&](Region &region) { return readsOnlyWeights(region); }))
      weights.insert_range(op->getResults());
    return WalkResult::skip();
  });
}

bool WeightAnalysis::readsOnlyWeights(Region &region) const {
  return readsOnly(region, [&](Value tensor) { return isWeight(tensor); });
}

} // namespace faltung::kernel
