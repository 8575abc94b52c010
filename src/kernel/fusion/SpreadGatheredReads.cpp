#include "kernel/fusion/SpreadGatheredReads.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The copy pays only if each of its elements is then read this often.
constexpr int64_t minReuse = 16;
/// A map that is this small is computed in the copy, which saves a kernel.
constexpr int64_t maxInlinedSize = 50;

/// The index that the kernel will put in the lanes of its vectors.
std::optional<unsigned> laneIndexOf(Region &region) {
  SmallVector<int64_t> extents = getIndexExtents(region);
  size_t end = extents.size();
  if (auto reduce = dyn_cast<ReduceOp>(region.getParentOp()))
    end = reduce.getShape().size();
  size_t first = isa<ConvOp>(region.getParentOp()) ? end - 2 : 0;
  for (size_t index = end; index > first; --index)
    if (extents[index - 1] > 1)
      return index - 1;
  return std::nullopt;
}

/// Gives whether it has made a copy.
bool spread(tensor::ExtractOp read, Region &region, unsigned lane) {
  RegionIndices indices(region);
  IndexSpace &space = indices.getSpace();
  std::optional<int64_t> stride = space.strideOf(indices.addressOf(read), space.dimension(lane));
  if (stride && (*stride == 0 || *stride == 1))
    return false;

  RankedTensorType type = read.getTensor().getType();
  SmallVector<AffineExpr> exprs = indices.indicesOf(read);
  SmallVector<int64_t> shape;
  SmallVector<Value> newIndices;
  for (auto [expr, size, index] : llvm::zip(exprs, type.getShape(), read.getIndices())) {
    if (!expr.isFunctionOfDim(lane)) {
      shape.push_back(size);
      newIndices.push_back(index);
      continue;
    }
    for (unsigned other = 0; other < space.size(); ++other)
      if (other != lane && expr.isFunctionOfDim(other))
        return false;
  }
  shape.push_back(indices.getExtents()[lane]);
  newIndices.push_back(region.getArgument(lane));
  if (type.getNumElements() == 0 || productOf(shape) > productOf(indices.getExtents()) / minReuse)
    return false;

  auto element = [&](OpBuilder &b, Location loc, ValueRange point) -> Value {
    SmallVector<Value> source;
    auto kept = point.begin();
    for (auto [expr, size] : llvm::zip(exprs, type.getShape())) {
      if (!expr.isFunctionOfDim(lane)) {
        source.push_back(*kept++);
        continue;
      }
      // A branch may have kept the read in bounds, so the copy has to as well.
      Interval range = space.rangeOf(expr);
      AffineExpr index = range.least < 0 || range.most >= size ? expr % size : expr;
      source.push_back(applyIndex(b, loc, index, SmallVector<Value>(lane + 1, point.back())));
    }
    return tensor::ExtractOp::create(b, loc, read.getTensor(), source);
  };
  OpBuilder builder(region.getParentOp());
  auto copy = MapOp::create(builder, region.getLoc(), type.clone(shape), element);
  auto producer = read.getTensor().getDefiningOp<MapOp>();
  read.getTensorMutable().assign(copy);
  read.getIndicesMutable().assign(newIndices);
  if (producer && costOf(producer.getBody()).size < maxInlinedSize &&
      !costOf(producer.getBody()).hasLoop && producer->getBlock() == copy->getBlock())
    inlineRead(*copy.getBody().getOps<tensor::ExtractOp>().begin(), producer);
  return true;
}

} // namespace

LogicalResult spreadGatheredReads(ModuleOp module) {
  bool hasChanged = false;
  for (tensor::ExtractOp read : collectOps<tensor::ExtractOp>(module)) {
    Region *region = getScalarRegion(read);
    if (!region || !isa<MapOp, ReduceOp, ConvOp>(region->getParentOp()))
      continue;
    auto conv = dyn_cast<ConvOp>(region->getParentOp());
    if (conv && region != &conv.getInput() && region != &conv.getOutput())
      continue;
    if (std::optional<unsigned> lane = laneIndexOf(*region))
      hasChanged |= spread(read, *region, *lane);
  }
  if (hasChanged)
    simplifyKernels(module);
  return success();
}

} // namespace faltung::kernel
