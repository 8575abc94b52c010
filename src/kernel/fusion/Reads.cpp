#include "kernel/fusion/Reads.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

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

} // namespace faltung::kernel
