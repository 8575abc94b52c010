#include "kernel/fusion/Fuse.h"

#include "graph/WeightAnalysis.h"
#include "kernel/fusion/Overwrites.h"
#include "kernel/fusion/Reads.h"
#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

int64_t bytesOf(ShapedType type, int64_t elements) {
  return std::min(type.getNumElements(), elements) * getStorageBytes(type.getElementType());
}

bool isPermutation(MapOp map) {
  auto reads = map.getBody().getOps<tensor::ExtractOp>();
  return !reads.empty() &&
         invertRead({&map.getBody(), {*reads.begin()}}, getAffineDimExpr(0, map.getContext()));
}

/// Whether the map reads along a tensor's last axis at places that another tensor gives.
bool gathersElements(MapOp map) {
  auto isNoTable = [](Value leaf) {
    auto tensor = dyn_cast<RankedTensorType>(leaf.getType());
    return !tensor || tensor.getNumElements() == 1;
  };
  auto visit = [&](tensor::ExtractOp read) {
    return read.getIndices().empty() || dependsOnlyOn(read.getIndices().back(), isNoTable)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return map.walk(visit).wasInterrupted();
}

/// Whether the read has constants for all that the map's branches ask, as it has for one part of a
/// stack.
bool decidesBranches(tensor::ExtractOp read, MapOp map) {
  auto isKnown = [&](Value leaf) {
    auto index = dyn_cast<BlockArgument>(leaf);
    return index && index.getParentRegion() == &map.getBody() &&
           matchPattern(read.getIndices()[index.getArgNumber()], m_Constant());
  };
  auto visit = [&](scf::IfOp branch) {
    return dependsOnlyOn(branch.getCondition(), isKnown) ? WalkResult::advance()
                                                         : WalkResult::interrupt();
  };
  return !map.walk(visit).wasInterrupted();
}

/// Whether the convolution can move down to `op`, which is beside it.
bool areTotalsUnusedUntil(ConvOp conv, Operation *op) {
  return llvm::all_of(conv.getTotals().getUsers(), [&](Operation *user) {
    return op->isBeforeInBlock(op->getBlock()->findAncestorOpInBlock(*user));
  });
}

class Fuser {
public:
  Fuser(ModuleOp module, const Policy::Fusion &policy)
      : module(module), policy(policy), weights(module) {}

  void run() {
    findPatterns();
    inlineViews();
    // Convolutions get the maps that follow them before the next kernel can take those.
    inlineMaps(1, [&](MapOp, ArrayRef<ReadSite> sites) { return continuesChain(sites.front()); });
    for (ConvOp conv : collectOps<ConvOp>(module))
      for (bool hasGrown = true; hasGrown;)
        hasGrown = absorbReader(conv);
    inlineMaps(policy.maxRecomputations,
               [&](MapOp map, ArrayRef<ReadSite> sites) { return isWorthInlining(map, sites); });
    inlineViews(/*keepPermutations=*/false);
  }

private:
  void tidy(Operation *kernel) {
    if (tidyKernels.insert(kernel).second)
      simplifyRegions(kernel);
  }

  void tidyAll() {
    simplifyKernels(module, [&](Operation *kernel) { tidy(kernel); });
  }

  void inlineAt(tensor::ExtractOp read, MapOp map) {
    tidyKernels.erase(getScalarRegion(read)->getParentOp());
    inlineRead(read, map);
  }

  void inlineIntoReaders(MapOp map) {
    for (Operation *user : llvm::to_vector(map->getUsers()))
      if (isa<tensor::ExtractOp>(user) && getScalarRegion(user) && canDelay(map, user))
        inlineAt(cast<tensor::ExtractOp>(user), map);
    if (map->use_empty())
      map.erase();
  }

  bool mayRecompute(const RegionCost &cost) const {
    return !cost.hasLoop && (!cost.isExpensive || policy.recomputesExpensiveOps);
  }

  void findPatterns() {
    module.walk([&](MapOp map) {
      if (readsOnly(map.getBody(), [&](Value tensor) { return patterns.contains(tensor); }) &&
          mayRecompute(costOf(map.getBody())))
        patterns.insert(map);
    });
  }

  static bool isOnlyTakenApart(MapOp map) {
    return llvm::all_of(map->getUsers(), [&](Operation *user) {
      auto read = dyn_cast<tensor::ExtractOp>(user);
      return read && decidesBranches(read, map);
    });
  }

  /// Broadcasts, slices and constants cost nothing wherever they are read. Permutations wait, since
  /// a convolution can apply them as it writes.
  void inlineViews(bool keepPermutations = true) {
    for (MapOp map : collectOps<MapOp>(module)) {
      tidy(map);
      RegionCost cost = costOf(map.getBody());
      if (cost.size >= policy.maxRegionSize / 4 || map.getType().getNumElements() == 0)
        continue;
      bool isStack = cost.hasBranch && !cost.hasLoop && cost.arithmetic <= 1;
      if (cost.isFree() ? !(keepPermutations && isPermutation(map) && !weights.isWeight(map))
                        : isStack && isOnlyTakenApart(map))
        inlineIntoReaders(map);
    }
    tidyAll();
  }

  static bool continuesChain(const ReadSite &site) {
    return isa<MapOp>(site.getKernel()) &&
           invertRead(site, getAffineDimExpr(0, site.region->getContext()));
  }

  /// How often the site computes each element of the producer.
  static double recomputationAt(const ReadSite &site, int64_t elements) {
    tensor::ExtractOp read = site.reads.front();
    int64_t repetitions = repetitionsOf(read);
    if (repetitions == 0)
      return INFINITY;
    double ratio = static_cast<double>(productOf(getIndexExtents(*site.region))) /
                   static_cast<double>(elements) * static_cast<double>(repetitions);
    if (repetitions > 1 || site.isUnconditional())
      return ratio;
    // One piece of a padded or concatenated tensor, unless it is also broadcast or repeated.
    RegionIndices indices(*site.region, RegionIndices::Clamps::Ignored);
    IndexSpace &space = indices.getSpace();
    AffineExpr address = indices.addressOf(read);
    double repeats = 1;
    for (auto [position, extent] : llvm::enumerate(indices.getExtents())) {
      // So many neighbouring points read one element.
      int64_t run = extent;
      for (const auto &[digit, scale] : space.formOf(address).terms)
        if (digit.source.isFunctionOfDim(position))
          run = std::min(run, space.strideOf(digit.source, space.dimension(position)) == 1
                                  ? digit.divisor
                                  : 1);
      repeats *= static_cast<double>(run);
    }
    return std::min(ratio, repeats);
  }

  bool isWorthInlining(MapOp map, ArrayRef<ReadSite> sites) const {
    RegionCost cost = costOf(map.getBody());
    if (cost.isFree())
      return true;
    int64_t elements = map.getType().getNumElements();
    double recomputation = 0;
    for (const ReadSite &site : sites) {
      auto conv = dyn_cast<ConvOp>(site.getKernel());
      if (cost.hasLoop && !isa<MapOp>(site.getKernel()))
        return false;
      double ratio = recomputationAt(site, elements);
      if (conv && site.region == &conv.getInput()) {
        // Padding adds little to the halo that blocks of a convolution share anyway.
        ratio = ratio <= policy.maxRecomputations ? std::min(ratio, 1.0) : ratio;
        ratio *= policy.countInputPasses(conv.getGeometry());
      }
      recomputation += ratio;
    }
    if (recomputation <= 1)
      return sites.size() == 1 || !cost.hasLoop;
    if (recomputation > policy.maxRecomputations || !mayRecompute(cost) ||
        cost.arithmetic > policy.maxRecomputedArithmetic)
      return false;
    // A second gather costs as much as storing the first.
    if (recomputation > 2 && gathersElements(map))
      return false;
    // Recomputing must not read much more than storing would.
    int64_t bytes = 0;
    map.getBody().walk(
        [&](tensor::ExtractOp read) { bytes += bytesOf(read.getTensor().getType(), elements); });
    return static_cast<double>(bytes) <=
           policy.maxRecomputedTraffic * static_cast<double>(bytesOf(map.getType(), elements));
  }

  /// Goes from readers to producers, so that a tensor's readers have been fused when it is judged.
  void inlineMaps(size_t maxSites, function_ref<bool(MapOp, ArrayRef<ReadSite>)> isWanted) {
    DenseMap<Region *, int64_t> sizes;
    auto sizeOf = [&](Region *region) -> int64_t & {
      auto [entry, isNew] = sizes.try_emplace(region);
      if (isNew)
        entry->second = costOf(*region).size;
      return entry->second;
    };
    SmallVector<MapOp> maps = collectOps<MapOp>(module);
    for (MapOp map : llvm::reverse(maps)) {
      std::optional<SmallVector<ReadSite>> sites = findReadSites(map, maxSites);
      if (!sites || sites->empty() || map.getType().getNumElements() == 0)
        continue;
      RegionCost cost = costOf(map.getBody());
      auto accepts = [&](const ReadSite &site) {
        return sizeOf(site.region) + cost.size <= policy.maxRegionSize &&
               canDelay(map, site.getKernel()) &&
               (cost.isFree() || patterns.contains(map) || !weights.isWeight(map) ||
                isHoisted(*site.region));
      };
      if (!llvm::all_of(*sites, accepts) || !isWanted(map, *sites))
        continue;
      for (ReadSite &site : *sites) {
        inlineAt(site.merge(), map);
        sizeOf(site.region) += cost.size - 2;
      }
      map.erase();
    }
    tidyAll();
  }

  bool isHoisted(Region &region) const {
    auto conv = dyn_cast<ConvOp>(region.getParentOp());
    return conv && &region == &conv.getFilter()
               ? weights.readsOnlyWeights(region)
               : weights.isWeight(region.getParentOp()->getResult(0));
  }

  /// Moves the map that is a convolution's only reader into its output region.
  bool absorbReader(ConvOp conv) {
    std::optional<SmallVector<ReadSite>> sites = findReadSites(conv.getResult(), 1);
    auto map = sites && !sites->empty() ? dyn_cast<MapOp>(sites->front().getKernel()) : nullptr;
    if (!map || conv.getDestination() || !areTotalsUnusedUntil(conv, map) || !canDelay(conv, map) ||
        weights.isWeight(conv.getResult()) != weights.isWeight(map))
      return false;
    RegionCost cost = costOf(map.getBody());
    IndexSpace space(conv.getContext(), conv.getGeometry().getOutputExtents());
    AffineExpr position = conv.getResultAddress();
    std::optional<SmallVector<AffineExpr>> point = invertRead(sites->front(), position);
    if (!point || cost.hasLoop || cost.size + costOf(conv.getOutput()).size > policy.maxRegionSize)
      return false;
    for (AffineExpr &index : *point)
      index = space.simplify(index);
    // The layout pass must be able to undo the new result map.
    if (!invertAddress(space, space.linearize(*point, map.getType().getShape()),
                       conv.getGeometry().getOutputExtents(), position))
      return false;

    tidyKernels.erase(conv);
    Operation *yield = conv.getOutput().front().getTerminator();
    tensor::ExtractOp read = sites->front().merge();
    read.replaceAllUsesWith(yield->getOperand(0));
    read.erase();
    OpBuilder builder(yield);
    ValueRange indices = conv.getOutput().getArguments();
    for (auto [argument, index] : llvm::zip(map.getBody().getArguments(), *point))
      argument.replaceAllUsesWith(applyIndex(builder, map.getLoc(), index, indices));
    Block &body = map.getBody().front();
    yield->setOperand(0, body.getTerminator()->getOperand(0));
    yield->getBlock()->getOperations().splice(yield->getIterator(), body.getOperations(),
                                              body.begin(), body.getTerminator()->getIterator());

    conv.setResultMap(AffineMap::get(space.size(), 0, *point, conv.getContext()));
    conv.getResult().setType(map.getType());
    conv->moveBefore(map);
    map.replaceAllUsesWith(conv.getResult());
    map.erase();
    return true;
  }

  ModuleOp module;
  const Policy::Fusion &policy;
  graph::WeightAnalysis weights;
  /// Tensors that are cheaply made from indices alone, as a causal mask is, and not worth storing.
  DenseSet<Value> patterns;
  /// Those that have not changed since they were simplified.
  DenseSet<Operation *> tidyKernels;
};

} // namespace

LogicalResult fuse(ModuleOp module, const Policy &policy) {
  Fuser(module, policy.fusion).run();
  return success();
}

} // namespace faltung::kernel
