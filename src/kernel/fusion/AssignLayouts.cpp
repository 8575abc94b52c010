#include "kernel/fusion/AssignLayouts.h"

#include "kernel/fusion/ScalarRegion.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "kernel/indexing/LoopOrder.h"
#include "kernel/indexing/RegionIndices.h"
#include "kernel/ir/KernelOps.h"
#include "support/Invariant.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

bool hasFreeLayout(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getNumElements() > 0 &&
         llvm::all_of(tensor.getUsers(), [](Operation *user) {
           return isa<tensor::ExtractOp>(user) && getScalarRegion(user);
         });
}

/// Gives the tensor a new shape. `newIndices` are expressions of the old ones.
void reshapeTensor(Value tensor, ArrayRef<int64_t> shape, ArrayRef<AffineExpr> newIndices) {
  tensor.setType(cast<RankedTensorType>(tensor.getType()).clone(shape));
  for (Operation *user : llvm::to_vector(tensor.getUsers())) {
    auto read = cast<tensor::ExtractOp>(user);
    OpBuilder builder(read);
    read.getIndicesMutable().assign(
        applyIndices(builder, read.getLoc(), newIndices, read.getIndices()));
  }
}

/// Stores the results of a map or a reduction in the order of its largest read.
void followReads(Operation *op) {
  Region &region = op->getRegion(0);
  MLIRContext *context = op->getContext();
  size_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  SmallVector<IndexLoop> loops = findLoops(region);
  llvm::erase_if(loops, [&](const IndexLoop &loop) { return loop.index >= rank; });
  SmallVector<IndexLoop> sorted = loops;
  sortByReadStride(sorted);
  if (llvm::equal(loops, sorted,
                  [](auto &a, auto &b) { return a.index == b.index && a.scale == b.scale; }))
    return;

  SmallVector<AffineExpr> values;
  SmallVector<AffineExpr> newIndices;
  for (const IndexLoop &loop : sorted) {
    values.push_back(getAffineDimExpr(values.size(), context));
    AffineExpr digit = getAffineDimExpr(loop.index, context).floorDiv(loop.scale);
    bool isTop = loop.scale * loop.extent == getIndexExtents(region)[loop.index];
    newIndices.push_back(isTop ? digit : digit % loop.extent);
  }
  reindexRegion(region, sorted.size(), indicesFromLoops(context, rank, sorted, values));
  for (Value result : op->getResults())
    reshapeTensor(result, extentsOf(sorted), newIndices);
}

using Digits = SmallVector<IndexForm::Term>;

/// If a convolution's result has positions between the digits of the output channel, as after
/// depth-to-space, gives the digits of its address with the longest run of channels moved last.
std::optional<Digits> findDepthToSpace(ConvOp conv, IndexSpace &space, AffineExpr address,
                                       int64_t minChannels) {
  Digits digits(space.formOf(address).terms);
  llvm::sort(digits, [](auto &a, auto &b) { return a.scale > b.scale; });
  auto isChannel = [&](const IndexForm::Term &term) {
    return term.digit.source == space.dimension(space.size() - 1);
  };
  MutableArrayRef<IndexForm::Term> longest;
  int64_t longestChannels = 0;
  for (auto *first = llvm::find_if(digits, isChannel); first != digits.end();) {
    auto *end = std::find_if_not(first, digits.end(), isChannel);
    int64_t channels = first->scale * (space.rangeOf(first->digit).most + 1) / end[-1].scale;
    if (channels >= longestChannels)
      std::tie(longest, longestChannels) = std::pair(MutableArrayRef(first, end), channels);
    first = std::find_if(end, digits.end(), isChannel);
  }
  if (conv.getGeometry().getGroups() != 1 || longestChannels < minChannels ||
      longestChannels == conv.getGeometry().getOutputChannels())
    return std::nullopt;
  std::rotate(longest.begin(), longest.end(), digits.end());
  return digits;
}

/// A packed filter, and totals that tell channels apart, go by the present numbers.
bool canRenumberChannels(ConvOp conv) {
  return !conv.getPacked() && (conv.getTotals().empty() || conv.countBoxes().back() == 1);
}

/// Renumbers the output channels in the order in which they are stored, so that stores are
/// contiguous. The filter is packed in that order too, at no cost.
void sortOutputChannels(ConvOp conv, IndexSpace &space) {
  unsigned channel = space.size() - 1;
  IndexForm form = space.formOf(conv.getResultAddress());
  llvm::sort(form.terms, [](auto &a, auto &b) { return a.scale < b.scale; });
  AffineExpr old = space.constant(0);
  int64_t covered = 1;
  for (const IndexForm::Term &term : form.terms) {
    if (term.digit.source != space.dimension(channel))
      continue;
    int64_t base = space.rangeOf(term.digit).most + 1;
    old = old + space.dimension(channel).floorDiv(covered) % base * term.digit.divisor;
    covered *= base;
  }
  for (Region *region : {&conv.getFilter(), &conv.getOutput()}) {
    unsigned count = getIndexExtents(*region).size();
    SmallVector<AffineExpr> indices(
        AffineMap::getMultiDimIdentityMap(count, conv.getContext()).getResults());
    indices.back() = old.replace(space.dimension(channel), indices.back());
    reindexRegion(*region, count, indices);
  }
  auto results = llvm::map_to_vector(conv.getResultMap().getResults(), [&](AffineExpr index) {
    return space.simplify(index.replace(space.dimension(channel), old));
  });
  conv.setResultMap(AffineMap::get(space.size(), 0, results, conv.getContext()));
}

void layOutResult(ConvOp conv, const Policy::Layout &policy) {
  MLIRContext *context = conv.getContext();
  SmallVector<int64_t> extents = conv.getGeometry().getOutputExtents();
  SmallVector<int64_t> shape(conv.getType().getShape());
  IndexSpace space(context, extents);
  IndexSpace readerSpace(context, shape);
  AffineExpr address = conv.getResultAddress();
  AffineExpr position = readerSpace.linearize(
      AffineMap::getMultiDimIdentityMap(shape.size(), context).getResults(), shape);
  std::optional<SmallVector<AffineExpr>> point = invertAddress(space, address, extents, position);
  if (!point)
    return;

  SmallVector<int64_t> order = policy.orderResult(conv.getGeometry());
  invariant(order.size() == extents.size() && isPermutationVector(order),
            "a layout orders the indices of its convolution");
  std::optional<Digits> digits;
  if (order.back() == std::ssize(order) - 1 && canRenumberChannels(conv))
    digits = findDepthToSpace(conv, space, address, policy.minChannelRun);
  SmallVector<AffineExpr> results(
      AffineMap::getMultiDimIdentityMap(extents.size(), context).getResults());
  if (digits) {
    extents.clear();
    results.clear();
    point->clear();
    for (const auto &[digit, scale] : *digits) {
      extents.push_back(space.rangeOf(digit).most + 1);
      results.push_back(space.exprOf({{{digit, 1}}, 0}));
      point->push_back(position.floorDiv(scale) % extents.back());
    }
  } else {
    applyPermutationToVector(extents, order);
    applyPermutationToVector(results, order);
    applyPermutationToVector(*point, order);
  }
  for (AffineExpr &index : *point)
    index = readerSpace.simplify(index);
  reshapeTensor(conv.getResult(), extents, *point);
  conv.setResultMap(AffineMap::get(space.size(), 0, results, context));
  if (digits)
    sortOutputChannels(conv, space);
}

/// A result whose layout is given can still end in a run of channels that are not neighbours.
void followGivenLayout(ConvOp conv, const Policy::Layout &policy) {
  SmallVector<int64_t> extents = conv.getGeometry().getOutputExtents();
  IndexSpace space(conv.getContext(), extents);
  AffineExpr address = conv.getResultAddress();
  auto isSpreadRun = [&](const IndexForm::Term &term) {
    return term.scale == 1 && term.digit.source == space.dimension(space.size() - 1) &&
           term.digit.divisor > 1 && space.rangeOf(term.digit).most + 1 >= policy.minChannelRun;
  };
  if (llvm::any_of(space.formOf(address).terms, isSpreadRun) && canRenumberChannels(conv) &&
      invertAddress(space, address, extents, space.dimension(0)))
    sortOutputChannels(conv, space);
}

} // namespace

LogicalResult assignLayouts(ModuleOp module, const Policy &policy) {
  for (Operation *op : collectOps<Operation *>(module)) {
    if (auto conv = dyn_cast<ConvOp>(op)) {
      if (!conv.getDestination() && hasFreeLayout(conv.getResult()))
        layOutResult(conv, policy.layout);
      else if (!conv.getDestination())
        followGivenLayout(conv, policy.layout);
    } else if (isa<MapOp, ReduceOp>(op) && llvm::all_of(op->getResults(), hasFreeLayout)) {
      followReads(op);
    }
  }
  simplifyKernels(module);
  return success();
}

} // namespace faltung::kernel
